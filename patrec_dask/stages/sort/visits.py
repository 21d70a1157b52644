"""Fetch something of some pages from their shards, on the workers."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from patrec_dask.page import Integers
from patrec_dask.stages.plan import batches
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import each_result, thread_count
from patrec_dask.store.catalogue import Catalogue
from patrec_dask.store.out import Out
from patrec_dask.store.shards import OpenShard

SHARDS_A_TASK = 128
Visitor = Callable[..., np.ndarray]


def visit(run: Run, catalogue: Catalogue, rows: Integers, visitor: Visitor, *shared: object) -> Any:
    """`visitor(shard, places, *shared)` gives a row a page, here in the order of `rows`."""
    wanted = defaultdict(list)
    for position, row in enumerate(rows.tolist()):
        wanted[catalogue.pages[row].shard].append((position, catalogue.pages[row].place))
    shards = [(name, *np.array(own).T) for name, own in wanted.items()]
    tasks, whole = batches(shards, SHARDS_A_TASK, thread_count(run.client)), None
    for task, found in each_result(run.client, _visit_shards, tasks, run.out, visitor, shared):
        whole = np.zeros((len(rows), *found.shape[1:]), found.dtype) if whole is None else whole
        whole[np.concatenate([positions for _, positions, _ in task])] = found
    return whole


def _visit_shards(
    shards: Sequence[tuple[str, Integers, Integers]],
    out: Out,
    visitor: Visitor,
    shared: tuple[object, ...],
) -> np.ndarray:
    return np.concatenate(
        [visitor(OpenShard(out, name), places, *shared) for name, _, places in shards]
    )
