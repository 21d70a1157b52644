"""The archive's own letter shapes: the clusters, what each looks like, and their hierarchy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from patrec_dask.learn.clustering.hierarchy import hierarchy
from patrec_dask.learn.clustering.kmeans import Points, assign
from patrec_dask.learn.projection import Projection, in_unknown_script
from patrec_dask.learn.sample import Sample
from patrec_dask.page import (
    BOX,
    CERTAIN,
    Floats,
    Grey,
    Integers,
    Mask,
    Table,
    as_characters,
    make_table,
)
from patrec_dask.settings import fingerprint

EXEMPLARS = 32  # of each cluster, from its most typical glyph to its most outlying
EXEMPLAR = np.dtype([(name, np.int32) for name in ("cluster", "page", *BOX)])


@dataclass(frozen=True)
class Atlas:
    """A row for each cluster, but for the exemplars. Like clusters have neighbouring numbers."""

    projection: Projection
    centres: Points
    linkage: Floats  # in SciPy's form
    sizes: Floats  # estimated from the sample
    radii: Floats  # the squared distance that holds nine glyphs in ten
    votes: Integers  # the code point that the reader gave most often
    agreement: Floats  # the share of glyphs to which it gave that
    doubt: Floats  # the share that it expects to have wrong
    exemplars: Table
    pictures: Grey  # of the exemplars, packed
    power: float = 2  # of Minkowski's distance

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def identity(self) -> str:
        return fingerprint(self.centres.tobytes())

    @property
    def is_unknown_script(self) -> Mask:
        return in_unknown_script(self.centres)

    @property
    def voted_names(self) -> NDArray[np.str_]:
        return as_characters(self.votes)

    def exemplars_of(self, cluster: int) -> range:
        return range(*np.searchsorted(self.exemplars["cluster"], (cluster, cluster + 1)))

    def place(self, features: Grey, is_unknown_script: Mask) -> tuple[Points, Integers]:
        """Each glyph's point, and its cluster."""
        points = self.projection(features, is_unknown_script)
        return points, assign(points, self.centres, self.power)[0]


def draw_atlas(
    sample: Sample, projection: Projection, centres: Points, linkage: str, power: float = 2
) -> Atlas:
    sample = sample[sample.stands_for > 0]
    clusters, distances = assign(
        projection(sample.features, sample.is_unknown_script), centres, power
    )
    used, clusters = np.unique(clusters, return_inverse=True)
    sizes = np.bincount(clusters, sample.stands_for).astype(np.float64)
    order, tree = _in_leaf_order(hierarchy(centres[used].astype(np.float64), sizes, linkage, power))
    clusters, sizes = np.argsort(order)[clusters], sizes[order]

    by_distance = np.lexsort((distances, clusters))
    members = np.split(by_distance, np.cumsum(np.bincount(clusters))[:-1])
    shown = np.concatenate([rows[_spread(len(rows))] for rows in members])
    exemplars = [clusters[shown], sample.page[shown], *(sample.glyphs[edge][shown] for edge in BOX)]
    votes, support = majority(clusters, sample.glyphs["character"], sample.stands_for, len(sizes))
    doubts = sample.stands_for * (1 - sample.glyphs["confidence"] / CERTAIN)
    return Atlas(
        projection,
        centres[used][order],
        tree,
        sizes,
        radii=np.array([distances[rows[int(0.9 * len(rows))]] for rows in members], np.float64),
        votes=votes,
        agreement=support / sizes,
        doubt=np.bincount(clusters, doubts) / sizes,
        exemplars=make_table(EXEMPLAR, np.column_stack(exemplars)),
        pictures=sample.pictures[shown],
        power=power,
    )


def majority(
    groups: Integers, values: NDArray[np.integer], weights: Floats, count: int
) -> tuple[Integers, Floats]:
    """The weightiest value in each group, or -1 in an empty one; and its weight."""
    span = int(values.max(initial=0)) + 1
    pairs, pair = np.unique(groups * span + values, return_inverse=True)
    totals = np.bincount(pair, weights)
    order = np.argsort(totals, kind="stable")  # the last to be written stays
    winners, support = np.full(count, -1), np.zeros(count)
    winners[pairs[order] // span], support[pairs[order] // span] = (
        pairs[order] % span,
        totals[order],
    )
    return winners, support


def _spread(count: int) -> Integers:
    return np.unique(np.linspace(0, count - 1, EXEMPLARS).round().astype(np.int64))


def _in_leaf_order(tree: Floats) -> tuple[Integers, Floats]:
    """The leaves from left to right, and the tree with its leaves numbered so."""
    count = len(tree) + 1
    leaves, waiting = [], [2 * count - 2]
    while waiting:
        if (node := waiting.pop()) < count:
            leaves.append(node)
        else:
            waiting += map(int, tree[node - count, 1::-1])
    numbers = np.concatenate([np.argsort(leaves), np.arange(count, 2 * count - 1)])
    return np.array(leaves), np.column_stack([numbers[tree[:, :2].astype(np.intp)], tree[:, 2:]])
