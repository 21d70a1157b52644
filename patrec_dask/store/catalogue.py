"""Which page is in which shard. It is never stored, but read from the shards' markers."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from patrec_dask.archive.locations import natural_key
from patrec_dask.page import Finding, Integers, Mask
from patrec_dask.store.entries import Entries, PageEntry
from patrec_dask.store.folder import Folder
from patrec_dask.store.groups import survey_groups
from patrec_dask.store.shards import SHARDS, Shard


class Shelved(NamedTuple):
    entry: PageEntry
    shard: str
    place: int  # among the shard's pages


class Failure(NamedTuple):
    file: str
    number: int
    reason: str
    page_count: int = 0  # 0 if the file would not open


class Shelf:
    """All the pages, in natural order. A page's record is made only when it is asked for."""

    def __init__(self, shards: Iterable[Shard]) -> None:
        self.shards = [*shards]
        sizes = [len(shard.pages) for shard in self.shards]
        self._order = np.arange(sum(sizes))
        keys = self.column("file")
        for row, file in enumerate(keys):
            keys[row] = natural_key(file)
        by_number = np.argsort(self.column("number"), kind="stable")
        self._order = by_number[np.argsort(keys[by_number], kind="stable")]
        self.homes = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[self._order]
        self.places = self._order - np.cumsum([0, *sizes])[self.homes]

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, row: int) -> Shelved:
        shard, place = self.shards[self.homes.item(row)], self.places.item(row)
        return Shelved(shard.pages[place], shard.name, place)

    def __iter__(self) -> Iterator[Shelved]:
        return map(self.__getitem__, range(len(self)))

    def column(self, field: str) -> np.ndarray:
        """One field of every page's entry."""
        parts = (shard.pages.table[field] for shard in self.shards)
        return np.concatenate([Entries(()).table[field], *parts])[self._order]

    def with_finding(self, *findings: Finding) -> Mask:
        return np.isin(self.column("finding"), np.array([own.name for own in findings], object))

    @property
    def shapes(self) -> Integers:
        """How many glyphs of each page were cut from a scan."""
        return np.where(self.with_finding(Finding.BORN_DIGITAL), 0, self.column("glyphs"))

    def documents(self) -> Integers:
        """For each file, its first row and the row after its last."""
        files = self.column("file")
        starts = np.flatnonzero(np.append(True, files[1:] != files[:-1]))[: len(self)]
        return np.column_stack([starts, np.append(starts, len(self))[1:]])


class Catalogue:
    def __init__(self, shards: Iterable[Shard], broken: Iterable[str] = ()) -> None:
        self.shards = {shard.name: shard for shard in shards}
        self.broken = list(broken)  # shards that are unfinished or damaged

    @classmethod
    def load(cls, folder: Folder, only: Iterable[str] | None = None) -> "Catalogue":
        shards, broken = [], []
        wanted = None if only is None else set(only)
        for name, group in survey_groups(folder, SHARDS):
            if not group:
                broken.append(name)
            elif wanted is None or name in wanted:
                shards.append(Shard.of(name, group))
        return cls(shards, broken)

    @cached_property
    def pages(self) -> Shelf:
        return Shelf(self.shards.values())

    @cached_property
    def shape_counts(self) -> tuple[int, int]:
        """Glyphs cut from scans: in the reader's script, and in scripts that it does not know."""
        shapes, is_unknown = self.pages.shapes, self.pages.with_finding(Finding.UNKNOWN_SCRIPT)
        return int(shapes[~is_unknown].sum()), int(shapes[is_unknown].sum())
