"""A shard: some pages as the reader left them, with their glyphs' pictures and features."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from sys import intern
from typing import NamedTuple

import numpy as np

from patrec_dask.archive.listing import SourceFile
from patrec_dask.page import Finding, Grey, Page, Portrait, Table
from patrec_dask.settings import fingerprint
from patrec_dask.store.folder import Folder
from patrec_dask.store.groups import Array, Group, open_group, write_group

SHARDS = "store.zarr/shards"
_TABLES = ("regions", "lines", "glyphs")
_PORTRAITS = ("descriptors", "likenesses", "frames", "signatures")  # a row a page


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
    def name(self) -> str:
        """Its file, and its number if the file has several."""
        return self.file if self.page_count == 1 else f"{self.file}#{self.number}"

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
    portrait: Portrait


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
    arrays.update(
        zip(
            _PORTRAITS,
            map(np.array, zip(*(page.portrait for page in pages), strict=True)),
            strict=True,
        )
    )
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
        self._arrays: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self._arrays:
            self._arrays[name] = self._group[name]
        return self._arrays[name]

    @property
    def glyphs(self) -> Table:
        return self["glyphs"]

    @property
    def pictures(self) -> Grey:
        return self["pictures"]

    @property
    def features(self) -> Grey:
        return self["features"]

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
        entry, tables = (
            self.entries[index],
            (self[name][self.rows(index, name)] for name in _TABLES),
        )
        regions, lines, glyphs = tables
        return Page(entry.width, entry.height, regions, lines, glyphs, Finding[entry.finding])

    def portrait(self, index: int) -> Portrait:
        return Portrait(*(self[name][index] for name in _PORTRAITS))

    def stored_page(self, index: int) -> StoredPage:
        rows = self.rows(index)
        embedding = self.features[rows, : self.shard.families["embedding"]]
        return StoredPage(
            self.entries[index],
            self.page(index),
            self.pictures[rows],
            embedding,
            self.portrait(index),
        )
