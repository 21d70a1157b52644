"""Look for a stamp, a signature or any other mark on every scan."""

import pickle
from collections.abc import Sequence
from functools import lru_cache

from distributed import Client

from patrec_dask.archive.listing import Archive
from patrec_dask.errors import UnreadableError, UsageError
from patrec_dask.matching.finder import NEAR, Finder, flexible, usual_threshold
from patrec_dask.matching.mark import Mark
from patrec_dask.report.pictures import as_jpeg
from patrec_dask.search.found import Found, Hit, Spot, keep_best_pictures
from patrec_dask.settings import Search
from patrec_dask.stages.find.examples import SECONDS, Examples, cutting, pixels_of
from patrec_dask.stages.plan import SHARD_PAGES
from patrec_dask.stages.runtime.dispatch import batches, each_result, thread_count
from patrec_dask.stages.runtime.isolation import isolated
from patrec_dask.stages.runtime.progress import progress
from patrec_dask.store.entries import PageEntry
from patrec_dask.store.published import Published

SMALLEST = 16  # pixels across a mark
PICTURE_SIDE = 260
NEAR_MISSES = 24


def find_mark(client: Client, published: Published, examples: Examples, search: Search) -> Found:
    first, *others = examples.pictures()
    if not (mark := Mark.of(first)) or max(mark.ink.shape) < SMALLEST + 8:
        raise UsageError(f"The example is empty or tiny; give one of at least {SMALLEST} pixels.")
    mark = flexible(mark, others) if others else mark
    threshold = search.threshold or usual_threshold(mark)
    Finder(mark, search)  # so that a method that cannot run says so at once
    found = Found("mark", as_jpeg(((1 - mark.ink) * 255).astype("u1"), PICTURE_SIDE), threshold, [])

    entries = [page.entry for page in published.catalogue.pages]
    tasks = batches(entries, SHARD_PAGES, 2 * thread_count(client))
    sought = pickle.dumps((mark.ink, mark.zoom, mark.is_cluttered, search))
    with progress("Looking", len(entries), "pages") as advance:
        for task, (hits, failures) in each_result(
            client, _look_through, tasks, examples.archive, sought, min(threshold, NEAR)
        ):
            found.hits = keep_best_pictures(
                found.hits, [hit for hit in hits if hit.score >= threshold]
            )
            found.near_misses = sorted(
                [*found.near_misses, *(hit for hit in hits if hit.score < threshold)], reverse=True
            )[:NEAR_MISSES]
            found.failures += failures
            advance(len(task))
    found.failures.sort()
    return found


def _look_through(
    entries: Sequence[PageEntry], archive: Archive, sought: bytes, least: float
) -> tuple[list[Hit], list[tuple[str, int, str]]]:
    hits, failures = [], []
    for entry in entries:
        try:
            hits += isolated(SECONDS, _look_at, archive, entry, sought, least)
        except UnreadableError as error:
            failures.append((*entry.key, str(error)))
    return hits, failures


def _look_at(archive: Archive, entry: PageEntry, sought: bytes, least: float) -> list[Hit]:
    grey, scale = pixels_of(archive, entry)
    return [
        Hit(score, Spot(*entry.key, box.scaled(scale)), as_jpeg(cutting(grey, box), PICTURE_SIDE))
        for score, box in _finder(sought).places(grey, least)
    ]


@lru_cache(maxsize=1)
def _finder(sought: bytes) -> Finder:
    """Its filters take longer to make than a page takes to search."""
    *mark, search = pickle.loads(sought)
    return Finder(Mark(*mark), search)
