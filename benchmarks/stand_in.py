"""Empty work for a Dask worker: it opens no scan, and leaves only the markers of its shards."""

import hashlib
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from patrec_dask.matching.signatures import BITS
from patrec_dask.page import DESCRIPTOR, LIKENESS, Finding, Portrait
from patrec_dask.stages.opening import PageToRead
from patrec_dask.store.entries import Entries, PageEntry
from patrec_dask.store.groups import write_marker
from patrec_dask.store.out import Out
from patrec_dask.store.shards import SHARDS, Shard
from patrec_dask.store.verdicts import Outcome, verdict_path

FINDING = Finding.BORN_DIGITAL.name  # which has no shapes to learn from


def extract_shard(pages: Sequence[PageToRead], *shared: Any) -> tuple[Shard, list[Any]]:
    out, recipe, families, _ = shared[-1]
    entries = [
        PageEntry(
            file.path,
            number,
            file.size,
            file.modified,
            hashlib.sha256(file.path.encode()).hexdigest(),
            count,
            2480,
            3508,
            FINDING,
            3,
            40,
            1600,
        )
        for file, number, count in pages
    ]
    name = f"{entries[0].checksum[:18]}{len(entries):02}"
    shard = Shard(name, recipe, dict.fromkeys(families, 32), Entries(entries))
    facts = {"recipe": recipe, "families": shard.families, "pages": [e._asdict() for e in entries]}
    write_marker(out, f"{SHARDS}/{shard.name}", facts | {"files": {}})
    return shard, []


def classify_shard(name: str, _: Any, out: Out, generation: int, *__: Any) -> list[Outcome]:
    outcomes = [Outcome("read", FINDING, 0.97, 300) for _ in range(int(name[-2:]))]
    facts = {"pages": [outcome._asdict() for outcome in outcomes], "files": {}}
    write_marker(out, verdict_path(generation, name), facts)
    return outcomes


class RandomShard(dict[str, np.ndarray]):
    def __init__(self, _: Out, name: str) -> None:
        random = np.random.default_rng(int(name, 16))
        self["descriptors"] = random.random((32, sum(DESCRIPTOR.values())), np.float32)
        self["signatures"] = random.integers(0, 256, (32, BITS // 8), np.uint8)

    def portrait(self, place: int) -> Portrait:
        blank, frame = np.zeros((LIKENESS, LIKENESS), np.uint8), np.full(6, LIKENESS)
        return Portrait(self["descriptors"][place], blank, frame, self["signatures"][place])


def dask_setup(_: Any) -> None:
    for module, name, stand_in in (
        ("plan", "_open_files", lambda files, *_: [1] * len(files)),
        ("extract", "_extract_shard", extract_shard),
        ("classify", "_classify_shard", classify_shard),
        ("export", "_export_documents", lambda *_: {}),
        ("sort.visits", "OpenShard", RandomShard),
    ):
        setattr(import_module(f"patrec_dask.stages.{module}"), name, stand_in)
