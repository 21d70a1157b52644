"""Which pages were scanned twice. Only likely pairs are compared, and each of them only once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from patrec_dask.layout.boxes import connect
from patrec_dask.matching import rescans
from patrec_dask.matching.signatures import candidates
from patrec_dask.page import Finding, Grey, Integers
from patrec_dask.settings import fingerprint
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import batches, each_result, thread_count
from patrec_dask.store.catalogue import Catalogue, Shelved
from patrec_dask.store.out import Out
from patrec_dask.store.shards import OpenShard
from patrec_dask.store.sortings import NONE, Sorting

PAIRS_A_TASK = 200


class _Pair(NamedTuple):
    earlier: Shelved
    later: Shelved
    is_turned: bool
    key: int


def find_originals(
    run: Run, catalogue: Catalogue, signatures: Grey, previous: Sorting | None
) -> tuple[Integers, np.ndarray]:
    """For each page the first that it repeats, or NONE; and every verdict, for the next run."""
    pages = catalogue.pages
    is_inked = (pages.column("glyphs") > 0) | ~pages.with_finding(Finding.NONE)
    may_be_upended = pages.with_finding(Finding.UNKNOWN_SCRIPT, Finding.NO_TEXT)
    waiting = defaultdict(list)
    for earlier, later, is_turned in candidates(signatures, is_inked, may_be_upended):
        waiting[later].append((earlier, is_turned))
    known = dict(previous.compared.tolist()) if previous else {}
    verdicts, links = {}, []
    while waiting:  # a page's next candidate is tried only if its last was not the same
        pairs = {
            (own[0][0], later): _pair(run, pages[own[0][0]], pages[later], own[0][1])
            for later, own in waiting.items()
        }
        due = sorted(
            (pair for pair in pairs.values() if pair.key not in known),
            key=lambda pair: pair.earlier.shard,
        )
        for task, found in each_result(
            run.client, _compare, batches(due, PAIRS_A_TASK, thread_count(run.client)), run.out
        ):
            known.update(zip((pair.key for pair in task), found, strict=True))
        verdicts.update({pair.key: known[pair.key] for pair in pairs.values()})
        links += [rows for rows, pair in pairs.items() if known[pair.key]]
        waiting = defaultdict(
            list,
            {
                later: waiting[later][1:]
                for (_, later), pair in pairs.items()
                if waiting[later][1:] and not known[pair.key]
            },
        )
    family = connect(len(pages), *np.array(links, np.int64).reshape(-1, 2).T)
    originals = np.unique(family, return_index=True)[1][family]
    originals[originals == np.arange(len(pages))] = NONE
    return originals, np.array(sorted(verdicts.items()), np.int64).reshape(-1, 2)


def _pair(run: Run, earlier: Shelved, later: Shelved, is_turned: bool) -> _Pair:
    sources = [(page.entry.checksum, page.entry.number) for page in (earlier, later)]
    return _Pair(
        earlier, later, is_turned, int(fingerprint(run.job.recipe, sources, is_turned)[:15], 16)
    )


def _compare(pairs: Sequence[_Pair], out: Out) -> list[bool]:
    opened = lru_cache(maxsize=8)(partial(OpenShard, out))

    def are_the_same(pair: _Pair) -> bool:
        both = pair.earlier, pair.later
        if len({(page.entry.checksum, page.entry.number) for page in both}) == 1:
            return True
        if not rescans.say_the_same(*(opened(page.shard).page(page.place).words for page in both)):
            return False
        first, second = (opened(page.shard).portrait(page.place) for page in both)
        return np.array_equal(first.likeness, second.likeness) or rescans.look_the_same(
            first, second, pair.is_turned
        )

    return [*map(are_the_same, pairs)]
