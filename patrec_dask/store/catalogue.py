"""Which page is in which shard. It is never stored, but read from the shards' markers."""

from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from patrec_dask.archive.locations import natural_key
from patrec_dask.store.folder import Folder
from patrec_dask.store.groups import survey_groups
from patrec_dask.store.shards import SHARDS, PageEntry, Shard


class Shelved(NamedTuple):
    entry: PageEntry
    shard: str
    place: int  # among the shard's pages


class Failure(NamedTuple):
    file: str
    number: int
    reason: str
    page_count: int = 0  # 0 if the file would not open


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
    def pages(self) -> list[Shelved]:
        """In natural order."""
        shelved = (
            Shelved(entry, shard.name, place)
            for shard in self.shards.values()
            for place, entry in enumerate(shard.pages)
        )
        return sorted(shelved, key=lambda page: (natural_key(page.entry.file), page.entry.number))

    def documents(self) -> Iterable[list[Shelved]]:
        return (list(pages) for _, pages in groupby(self.pages, lambda page: page.entry.file))

    @cached_property
    def shape_counts(self) -> tuple[int, int]:
        """Glyphs cut from scans: in the reader's script, and in scripts that it does not know."""
        counts = [0, 0]
        for shard in self.shards.values():
            for entry in shard.pages:
                counts[entry.is_unknown_script] += entry.shapes
        return counts[0], counts[1]
