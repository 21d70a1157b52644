"""Sort: group the pages by their look, carry the names of some to the rest, and find rescans."""

import numpy as np

from patrec_dask.imaging.arrays import halve, on_one_canvas
from patrec_dask.page import LIKENESS_LEVELS, Grey, Integers, Table
from patrec_dask.settings import fingerprint
from patrec_dask.stages.run import Run
from patrec_dask.stages.sort.duplicates import find_originals
from patrec_dask.stages.sort.grouping import choose_groups, place_pages
from patrec_dask.stages.sort.visits import visit
from patrec_dask.store.catalogue import Catalogue
from patrec_dask.store.labels import Labels
from patrec_dask.store.shards import OpenShard
from patrec_dask.store.sortings import (
    NONE,
    SHOWN_A_GROUP,
    SHOWN_GROUPS,
    SHOWN_PAIRS,
    THUMBNAIL,
    Sorting,
    identity_of,
    last_sorting,
    members_of,
    write_sorting,
)


def sort(run: Run, catalogue: Catalogue, labels: Labels) -> Sorting | None:
    """None, for an archive of which no page could be read."""
    if not catalogue.pages:
        return None
    with run.stage("sort"):
        previous = last_sorting(run.out)
        origin, groups = choose_groups(run, catalogue, previous)
        name = fingerprint(
            sorted(catalogue.shards),
            origin,
            identity_of(groups),
            [label.id for label in labels.of_pages],
        )
        if previous and previous.name == name:
            return previous
        pages, kinds, signatures = place_pages(run, catalogue, groups, labels)
        pages["original"], compared = find_originals(run, catalogue, signatures, previous)
        shown = _worth_showing(pages)
        thumbnails = visit(run, catalogue, shown, _thumbnails)
        sorting = Sorting(name, origin, kinds, groups, pages, shown, thumbnails, compared)
        write_sorting(run.out, sorting)
        return sorting


def _worth_showing(pages: Table) -> Integers:
    repeats = np.flatnonzero(pages["original"] != NONE)[:SHOWN_PAIRS]
    members = (
        members_of(pages, group, SHOWN_A_GROUP)
        for group in np.unique(pages["group"])[:SHOWN_GROUPS]
    )
    return np.unique(np.concatenate([repeats, pages["original"][repeats], *members]))


def _thumbnails(shard: OpenShard, places: Integers) -> Grey:
    """Each in the middle of a square."""
    inks = (
        halve(halve(shard.portrait(place).ink * (255 // (LIKENESS_LEVELS - 1)))) for place in places
    )
    return on_one_canvas([np.zeros((THUMBNAIL, THUMBNAIL), np.uint8), *inks])[1:]
