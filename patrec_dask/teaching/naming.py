"""The clusters as a person meets them: in the order of most gain, with the names given so far."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from patrec_dask.errors import UsageError
from patrec_dask.learn.clustering.kmeans import assign, move_centres, seed_centres, tally
from patrec_dask.learn.naming import Names, Source
from patrec_dask.page import Integers, Mask
from patrec_dask.report.dendrogram import spans
from patrec_dask.store.generations import Generation
from patrec_dask.store.labels import Label, Labels, Place
from patrec_dask.store.pictures import unpack


class Classroom:
    def __init__(self, generation: Generation) -> None:
        if not generation.model:
            raise UsageError("The archive has no glyphs to name; check that its pages were read.")
        self.generation, self.atlas = generation, generation.model.atlas
        self._learned = generation.model.names

    def place_of(self, exemplar: int) -> Place:
        _, page, *box = self.atlas.exemplars[exemplar].tolist()
        name = self.generation.exemplar_pages[page]
        return Place(name.checksum, name.number, *box)

    def name_cluster(self, cluster: int, text: str) -> Label:
        """The label lies on the cluster's exemplars, so it outlives the cluster."""
        places = [self.place_of(exemplar) for exemplar in self.atlas.exemplars_of(cluster)]
        return Label("cluster", text, places, atlas=self.atlas.identity, cluster=cluster)

    def name_part(self, exemplars: Sequence[int], text: str, one_by_one: bool) -> Label:
        """Glyphs that were picked out, or one side of a split cluster."""
        return Label("glyph" if one_by_one else "cluster", text, [*map(self.place_of, exemplars)])

    def names(self, labels: Labels) -> Names:
        """What the generation learned, brought up to date with the labels given since."""
        texts, sources = self._learned.texts.astype(object), self._learned.sources.copy()
        is_split, identity = self._learned.is_split.copy(), self.atlas.identity
        for label in labels.history:
            if label.atlas == identity:  # unless it is still in force, it was undone
                texts[label.cluster], sources[label.cluster] = (
                    self.atlas.voted_names[label.cluster],
                    Source.READER,
                )
        for label in labels.in_force:
            if label.atlas == identity:
                texts[label.cluster], sources[label.cluster] = label.text, Source.PERSON
                is_split[label.cluster] = False
            elif (
                label.kind == "cluster"
                and not label.atlas
                and (cluster := self._cluster_at.get(label.places[0])) is not None
            ):
                is_split[cluster] = True
        return Names(texts.astype(str), sources, is_split)

    @cached_property
    def order_of_gain(self) -> list[int]:
        """An unknown script first, each cluster the one that brings most glyphs nearest a name.

        Then the rest, by the errors that the reader expects to have made in them.
        """
        atlas = self.atlas
        unknown, known = (
            np.flatnonzero(atlas.is_unknown_script),
            np.flatnonzero(~atlas.is_unknown_script),
        )
        centres, sizes = atlas.centres[unknown], atlas.sizes[unknown]
        norms = (centres**2).sum(axis=1)
        squares = norms[:, None] + norms - 2 * centres @ centres.T
        # The chance that a name is right for another cluster falls with the distance to it.
        likeness = np.exp(
            -squares.clip(0)
            / max(float(np.median(atlas.radii[unknown])) if len(unknown) else 1, 1e-6)
        )
        served, gains, order = np.zeros(len(unknown)), likeness @ sizes, []
        for _ in unknown:
            while True:  # gains only fall, so a stale one is a bound
                best = int(gains.argmax())
                gains[best] = (likeness[best] - served).clip(0) @ sizes
                if gains[best] >= gains.max():
                    break
            order.append(int(unknown[best]))
            served, gains[best] = np.maximum(served, likeness[best]), -1
        errors = (atlas.sizes * np.maximum(atlas.doubt, 1 - atlas.agreement))[known]
        return [*order, *known[np.argsort(-errors, kind="stable")].tolist()]

    def branches_over(self, cluster: int) -> list[range]:
        """From the smallest, as far as they keep to one kind of script."""
        kinds = self.atlas.is_unknown_script
        over = (span for span in self._spans[len(self.atlas) :] if cluster in span)
        return [span for span in over if len(set(kinds[span.start : span.stop])) == 1]

    def suspects(self, names: Names) -> Mask:
        """Taught clusters whose nearest relations all go by one other name."""
        is_sure = names.is_taught | ~self.atlas.is_unknown_script & (self.atlas.agreement > 0.9)
        is_suspect = np.zeros(len(self.atlas), bool)
        is_settled = ~names.is_taught
        for span in self._spans[len(self.atlas) :]:
            if len(span) <= 12 and len(sure := [c for c in span if is_sure[c]]) >= 3:
                for cluster in (c for c in sure if not is_settled[c]):
                    others = {names.texts[c] for c in sure if c != cluster}
                    is_suspect[cluster] = (
                        len(others) == 1
                        and names.texts[cluster] not in others
                        and self._is_close(cluster, sure)
                    )
                    is_settled[cluster] = True
        return is_suspect

    def split(self, cluster: int) -> list[list[int]]:
        """A cluster's exemplars in two groups, by their look."""
        from patrec_dask.features.gradients import gradients

        exemplars = np.array(self.atlas.exemplars_of(cluster))
        points = gradients(unpack(self.atlas.pictures[exemplars]))

        def attempt(seed: int) -> tuple[float, Integers]:
            centres = seed_centres(points, 2, seed)
            for _ in range(8):
                centres, inertia = move_centres(centres, [tally(points, centres)])
            return inertia, assign(points, centres)[0]

        sides = min(map(attempt, range(8)), key=lambda result: result[0])[1]
        return sorted(
            (exemplars[sides == side].tolist() for side in np.unique(sides)), key=len, reverse=True
        )

    def _is_close(self, cluster: int, others: list[int]) -> bool:
        centres = self.atlas.centres
        nearest = min(
            float(((centres[c] - centres[cluster]) ** 2).sum()) for c in others if c != cluster
        )
        return nearest < self._usual_step

    @cached_property
    def _usual_step(self) -> float:
        """The squared distance between neighbouring clusters that is the rule in this atlas."""
        return float(np.median((np.diff(self.atlas.centres, axis=0) ** 2).sum(axis=1)))

    @cached_property
    def _spans(self) -> list[range]:
        return spans(self.atlas)

    @cached_property
    def _cluster_at(self) -> dict[Place, int]:
        return {
            self.place_of(n): cluster
            for n, cluster in enumerate(self.atlas.exemplars["cluster"].tolist())
        }
