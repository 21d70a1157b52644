"""A shard: some pages as the reader left them, with their glyphs' pictures and features."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from sys import intern
from typing import NamedTuple

import numpy as np

from patrec_dask.archive.listing import SourceFile
from patrec_dask.page import Finding, Grey, Page, Table
from patrec_dask.settings import fingerprint
from patrec_dask.store.folder import Folder
from patrec_dask.store.groups import Group, open_group, write_group

SHARDS = "store.zarr/shards"
_TABLES = ("regions", "lines", "glyphs")


class PageEntry(NamedTuple):
    """What is known of a stored page without opening its shard's arrays."""

    file: str
    number: int
    size: int
    modified: float
    checksum: str  # SHA-256 of the file
    page_count: int  # of the file
    width: int
    height: int
    finding: str  # the name of a Finding
    regions: int
    lines: int
    glyphs: int

    @property
    def source(self) -> SourceFile:
        return SourceFile(self.file, self.size, self.modified)

    @property
    def key(self) -> tuple[str, int]:
        return self.file, self.number

    @property
    def shapes(self) -> int:
        """How many of its glyphs were cut from a scan."""
        return 0 if self.finding == Finding.BORN_DIGITAL.name else self.glyphs

    @property
    def is_unknown_script(self) -> bool:
        return self.finding == Finding.UNKNOWN_SCRIPT.name


class StoredPage(NamedTuple):
    entry: PageEntry
    page: Page
    pictures: Grey  # packed
    embedding: Grey


@dataclass(frozen=True, slots=True)
class Shard:
    name: str
    recipe: str  # the fingerprint of the reader and settings that read its pages
    families: dict[str, int]  # the number of columns of each, in their order
    pages: list[PageEntry]

    @classmethod
    def of(cls, name: str, group: Group) -> "Shard":
        facts = group.attributes
        entries = (PageEntry(**page) for page in facts["pages"])
        # The pages of a long file share these, which matters when there are millions.
        pages = [
            e._replace(file=intern(e.file), checksum=intern(e.checksum), finding=intern(e.finding))
            for e in entries
        ]
        return cls(name, facts["recipe"], facts["families"], pages)


def write_shard(
    folder: Folder, recipe: str, pages: Sequence[StoredPage], features: Mapping[str, Grey]
) -> Shard:
    """Its name comes from its content, so writing it twice does no harm."""
    entries = [page.entry for page in pages]
    name = fingerprint(recipe, [*features], entries)
    arrays = {table: np.concatenate([getattr(p.page, table) for p in pages]) for table in _TABLES}
    arrays["pictures"] = np.concatenate([page.pictures for page in pages])
    arrays["features"] = np.hstack([*features.values()])
    families = {family: values.shape[1] for family, values in features.items()}
    facts = {"recipe": recipe, "families": families, "pages": [e._asdict() for e in entries]}
    write_group(folder, f"{SHARDS}/{name}", arrays, facts)
    return Shard(name, recipe, families, entries)


class OpenShard:
    """A committed shard, each of whose arrays is read when it is first asked for."""

    def __init__(self, folder: Folder, name: str) -> None:
        self._group = open_group(folder, f"{SHARDS}/{name}")
        self.shard = Shard.of(name, self._group)
        self.entries = self.shard.pages
        self._starts = {t: [0, *accumulate(getattr(e, t) for e in self.entries)] for t in _TABLES}

    @cached_property
    def glyphs(self) -> Table:
        return self._group["glyphs"]

    @cached_property
    def pictures(self) -> Grey:
        return self._group["pictures"]

    @cached_property
    def features(self) -> Grey:
        return self._group["features"]

    @cached_property
    def _outlines(self) -> tuple[Table, Table]:
        return self._group["regions"], self._group["lines"]

    def columns(self, families: Iterable[str]) -> Grey:
        """The features of some of the families."""
        sizes = self.shard.families
        if [*families] == [*sizes]:
            return self.features
        parts = dict(
            zip(sizes, np.split(self.features, np.cumsum([*sizes.values()])[:-1], 1), strict=True)
        )
        return np.hstack([parts[family] for family in families])

    def rows(self, index: int, table: str = "glyphs") -> slice:
        return slice(*self._starts[table][index : index + 2])

    def page(self, index: int) -> Page:
        entry, (regions, lines) = self.entries[index], self._outlines
        tables = regions[self.rows(index, "regions")], lines[self.rows(index, "lines")]
        glyphs = self.glyphs[self.rows(index)]
        return Page(entry.width, entry.height, *tables, glyphs, Finding[entry.finding])

    def stored_page(self, index: int) -> StoredPage:
        rows = self.rows(index)
        embedding = self.features[rows, : self.shard.families["embedding"]]
        return StoredPage(self.entries[index], self.page(index), self.pictures[rows], embedding)
