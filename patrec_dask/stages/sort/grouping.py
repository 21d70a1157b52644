"""The group and the kind of every page."""

import numpy as np

from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.pages import UNSURE, Groups, Kinds, default_group_count
from patrec_dask.matching.signatures import BITS
from patrec_dask.page import CERTAIN, Grey, Integers, Table
from patrec_dask.settings import fingerprint
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import submit
from patrec_dask.stages.sort.visits import visit
from patrec_dask.store.catalogue import Catalogue
from patrec_dask.store.labels import Labels
from patrec_dask.store.shards import OpenShard
from patrec_dask.store.sortings import NONE, SORTED, Origin, Sorting, identity_of

SAMPLE_PAGES = 10_000
MOST_EXAMPLES = 3000  # of named pages, that the kinds are learned from
_PLACED = np.dtype([("sorted", SORTED), ("signature", np.uint8, BITS // 8)])


def choose_groups(
    run: Run, catalogue: Catalogue, previous: Sorting | None
) -> tuple[Origin, Groups]:
    """The last groups serve until the archive has doubled or halved, or others are asked for."""
    pages, seed = catalogue.pages, run.settings.learning.seed
    asked = run.settings.page_groups or (previous.origin.count_asked if previous else None)
    origin = Origin(fingerprint(run.job.recipe, seed), len(pages), asked)
    if previous and not run.settings.relearn:
        then = previous.origin
        if (
            then == origin._replace(pages=then.pages)
            and then.pages / 2 <= len(pages) <= 2 * then.pages
        ):
            return then, previous.groups
    sample = np.sort(np.random.default_rng(seed).permutation(len(pages))[:SAMPLE_PAGES])
    descriptors = run.client.scatter(visit(run, catalogue, sample, _descriptors), hash=False)
    count = asked or default_group_count(len(pages))
    return origin, submit(run.client, Groups.of, descriptors, count, seed).result()


def place_pages(
    run: Run, catalogue: Catalogue, groups: Groups, labels: Labels
) -> tuple[Table, list[str], Grey]:
    """A row for each page; the names of the kinds; and the signatures, read on the way."""
    of_groups, examples, of_pages = _names(catalogue, labels, identity_of(groups))
    names = sorted({*of_groups.values(), *examples.values()})
    kinds = None
    if examples:
        rows = np.sort(np.random.default_rng(0).permutation(sorted(examples))[:MOST_EXAMPLES])
        points = groups.points(visit(run, catalogue, rows, _descriptors))
        kinds = Kinds(points, np.array([examples[row] for row in rows.tolist()]))
    listed = [*names, UNSURE] if names else []
    placed = visit(run, catalogue, np.arange(len(catalogue.pages)), _place, groups, kinds, listed)
    pages = np.ascontiguousarray(placed["sorted"])
    given = [(pages["group"] == group, name) for group, name in of_groups.items()]
    for where, name in (*given, *of_pages.items()):
        pages["kind"][where], pages["confidence"][where] = listed.index(name), CERTAIN
    return pages, listed, placed["signature"]


def _names(
    catalogue: Catalogue, labels: Labels, identity: str
) -> tuple[dict[int, str], dict[int, str], dict[int, str]]:
    """Of these very groups; of all pages that stand for a name; of those that were named singly."""
    of_groups = {x.cluster: x.text for x in labels.of_pages if x.atlas == identity}
    by_kind = {
        kind: {place[:2]: x.text for x in labels.of_pages if x.kind == kind for place in x.places}
        for kind in ("group", "page")
    }
    rows = {
        kind: {
            row: own[key]
            for row, page in enumerate(catalogue.pages if own else ())
            if (key := (page.entry.checksum, page.entry.number)) in own
        }
        for kind, own in by_kind.items()
    }
    return of_groups, rows["group"] | rows["page"], rows["page"]


def _descriptors(shard: OpenShard, places: Integers) -> Points:
    return np.asarray(shard["descriptors"][places])


def _place(
    shard: OpenShard, places: Integers, groups: Groups, kinds: Kinds | None, names: list[str]
) -> np.ndarray:
    placed, points = np.zeros(len(places), _PLACED), groups.points(_descriptors(shard, places))
    pages = placed["sorted"]
    pages["group"], pages["kind"] = groups.place(points), NONE
    pages["oddness"] = 100 * ((points - groups.middles[pages["group"]]) ** 2).sum(axis=1)
    if kinds:
        texts, confidences = kinds.predict(points)
        pages["kind"], pages["confidence"] = (
            [*map(names.index, texts)],
            np.round(confidences * CERTAIN),
        )
    placed["signature"] = shard["signatures"][places]
    return placed
