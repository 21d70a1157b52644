"""Fetch something of some pages from their shards, on the workers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from patrec_dask.page import Integers
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import batches, each_result, thread_count
from patrec_dask.store.catalogue import Catalogue
from patrec_dask.store.out import Out
from patrec_dask.store.shards import OpenShard

SHARDS_A_TASK = 128
Visitor = Callable[..., np.ndarray]


def visit(run: Run, catalogue: Catalogue, rows: Integers, visitor: Visitor, *shared: object) -> Any:
    """`visitor(shard, places, *shared)` gives a row a page, here in the order of `rows`."""
    shelf = catalogue.pages
    order = np.argsort(shelf.homes[rows], kind="stable")
    homes, starts = np.unique(shelf.homes[rows[order]], return_index=True)
    shards = [
        (shelf.shards[home].name, positions, shelf.places[rows[positions]])
        for home, positions in zip(homes.tolist(), np.split(order, starts[1:]), strict=False)
    ]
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
