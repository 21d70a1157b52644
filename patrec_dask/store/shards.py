"""A shard: some pages as the reader left them, with their glyphs' pictures and features."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from patrec_dask.page import Finding, Grey, Page, Portrait, Table
from patrec_dask.settings import fingerprint
from patrec_dask.store.entries import Entries, PageEntry
from patrec_dask.store.folder import Folder
from patrec_dask.store.groups import Array, Group, open_group, write_group

SHARDS = "store.zarr/shards"
_TABLES = ("regions", "lines", "glyphs")
_PORTRAITS = ("descriptors", "likenesses", "frames", "signatures")  # a row a page


class StoredPage(NamedTuple):
    entry: PageEntry
    page: Page
    pictures: Grey  # packed
    features: dict[str, Grey]  # by family
    portrait: Portrait


@dataclass(frozen=True, slots=True)
class Shard:
    name: str
    recipe: str  # the fingerprint of the reader and settings that read its pages
    families: dict[str, int]  # the number of columns of each, in their order
    pages: Entries

    @classmethod
    def of(cls, name: str, group: Group) -> "Shard":
        facts = group.attributes
        pages = Entries(map(itemgetter(*PageEntry._fields), facts["pages"]))
        return cls(name, facts["recipe"], facts["families"], pages)


def write_shard(folder: Folder, recipe: str, pages: Sequence[StoredPage]) -> Shard:
    """Its name comes from its content, so writing it twice does no harm."""
    entries = [page.entry for page in pages]
    families = {family: values.shape[1] for family, values in pages[0].features.items()}
    name = fingerprint(recipe, [*families], entries)
    arrays = {table: np.concatenate([getattr(p.page, table) for p in pages]) for table in _TABLES}
    arrays["pictures"] = np.concatenate([page.pictures for page in pages])
    arrays["features"] = np.concatenate([np.hstack([*p.features.values()]) for p in pages])
    arrays.update(
        zip(
            _PORTRAITS,
            map(np.array, zip(*(page.portrait for page in pages), strict=True)),
            strict=True,
        )
    )
    facts = {"recipe": recipe, "families": families, "pages": [e._asdict() for e in entries]}
    write_group(folder, f"{SHARDS}/{name}", arrays, facts)
    return Shard(name, recipe, families, Entries(entries))


class OpenShard:
    """A committed shard, each of whose arrays is read when it is first asked for."""

    def __init__(self, folder: Folder, name: str) -> None:
        self._group = open_group(folder, f"{SHARDS}/{name}")
        self.shard = Shard.of(name, self._group)
        self.entries = [*self.shard.pages]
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
            {"embedding": embedding},
            self.portrait(index),
        )
