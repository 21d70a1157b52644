"""What is known of a stored page without opening its shard's arrays."""

from collections.abc import Iterable, Iterator
from sys import intern
from typing import Any, NamedTuple

import numpy as np

from patrec_dask.archive.listing import SourceFile
from patrec_dask.page import Finding


class PageEntry(NamedTuple):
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


_COLUMNS = np.dtype(
    [
        (
            name,
            np.int64 if name == "size" else {str: object, int: np.int32, float: np.float64}[kind],
        )
        for name, kind in PageEntry.__annotations__.items()
    ]
)


class Entries:
    """Those of one shard, packed: as objects, millions of them would fill the memory."""

    __slots__ = ("table",)

    def __init__(self, rows: Iterable[tuple[Any, ...]]) -> None:
        self.table = np.array([*map(tuple, rows)], _COLUMNS)
        self.table["finding"] = [*map(intern, self.table["finding"])]
        for name in ("file", "checksum"):  # which the pages of a long file share
            first: dict[str, str] = {}
            self.table[name] = [first.setdefault(text, text) for text in self.table[name]]

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, place: int) -> PageEntry:
        return PageEntry(*self.table.item(place))

    def __iter__(self) -> Iterator[PageEntry]:
        return map(PageEntry._make, self.table.tolist())

    def __reduce__(self) -> tuple[Any, ...]:
        return Entries, (self.table.tolist(),)
