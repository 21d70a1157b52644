"""The results of the last run that finished, for people and programs to read."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from patrec_dask.archive.locations import printable
from patrec_dask.errors import StoreError
from patrec_dask.page import BOX, CERTAIN, Grey
from patrec_dask.store.catalogue import Catalogue
from patrec_dask.store.generations import Generation, read_generation
from patrec_dask.store.out import Out
from patrec_dask.store.pictures import unpack
from patrec_dask.store.shards import OpenShard
from patrec_dask.store.sortings import Sorting, read_sorting
from patrec_dask.store.verdicts import FinalPage, JudgedShard, Results

if TYPE_CHECKING:
    import dask.array
    import dask.dataframe
    import pandas


class Published:
    """Rows of `features()`, `pictures()` and `glyphs()` are the same glyphs, in the same order."""

    def __init__(self, out: str | os.PathLike[str]) -> None:
        self.out = Out.existing(out)
        note = self.out.note("published")
        if not note:
            raise self._unfinished()
        self.number: int = note["generation"]
        self.identity: str = note["identity"]
        self.shard_names: list[str] = note["shards"]
        self._sorting: str | None = note.get("sorting")
        self.results = Results(self.out, self.number)

    @cached_property
    def catalogue(self) -> Catalogue:
        catalogue = Catalogue.load(self.out, only=self.shard_names)
        if len(catalogue.shards) < len(self.shard_names):
            raise self._unfinished()
        return catalogue

    @cached_property
    def generation(self) -> Generation:
        return read_generation(self.out, self.number)

    @cached_property
    def sorting(self) -> Sorting:
        if not self._sorting:
            raise StoreError(f"{self.out.name} has no page that was read; see `patrec status`.")
        return read_sorting(self.out, self._sorting)

    def pages(self) -> Iterator[FinalPage]:
        """In the order of the archive."""
        return self.results.pages(self.catalogue.pages)

    def features(self) -> "dask.array.Array":
        """(glyphs, features), uint8."""
        width = max((sum(s.families.values()) for s in self.catalogue.shards.values()), default=0)
        return self._array("features", (width,))

    def pictures(self) -> "dask.array.Array":
        """(glyphs, 32, 32), uint8, ink 255 on 0."""
        return self._array("pictures", (32, 32))

    def glyphs(self) -> "dask.dataframe.DataFrame":
        """A Dask data frame; `.compute()` gives one of pandas."""
        import dask.dataframe as dd

        frame: dd.DataFrame = dd.from_map(_table, [*self._sizes], args=[self.out, self.number])
        return frame

    @cached_property
    def _sizes(self) -> dict[str, int]:
        shards = self.catalogue.shards
        names = dict.fromkeys(page.shard for page in self.catalogue.pages)
        return {name: sum(entry.glyphs for entry in shards[name].pages) for name in names}

    def _array(self, which: str, shape: tuple[int, ...]) -> "dask.array.Array":
        import dask.array as da

        names, out = [*self._sizes], self.out

        def load(block_id: tuple[int, ...]) -> Grey:
            shard = OpenShard(out, names[block_id[0]])
            return shard.features if which == "features" else unpack(shard.pictures)

        chunks = tuple(self._sizes.values()), *((side,) for side in shape)
        array: da.Array = da.map_blocks(load, chunks=chunks, meta=np.zeros((0, *shape), np.uint8))
        return array

    def _unfinished(self) -> StoreError:
        return StoreError(
            f"The last run on {self.out.name} has not finished; wait for it, or run it again."
        )


def _table(name: str, out: Out, generation: int) -> "pandas.DataFrame":
    import pandas as pd

    shard, frames = JudgedShard(out, generation, name), []
    for place in range(len(shard.stored.entries)):
        entry, page, rows, clusters = shard.final_page(place)
        glyphs = page.glyphs
        columns = {
            "file": pd.array([printable(entry.file)] * len(rows), "string"),
            "page": entry.number,
            "line": glyphs["line"] + 1,
            "word": glyphs["word"] + 1,
            **{edge: glyphs[edge] for edge in BOX},
            "cluster": clusters,
            "text": pd.array(page.spellings, "string"),
            "confidence": glyphs["confidence"] / CERTAIN,
        }
        frames.append(pd.DataFrame(columns, index=rows))
    return pd.concat(frames).sort_index().reset_index(drop=True)
