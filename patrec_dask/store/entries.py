"""What is known of a stored page without opening its shard's arrays."""

from collections.abc import Callable, Iterable, Iterator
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


_OF_KIND = {str: object, int: np.int32, float: np.float64}
_OF_FIELD = {"size": np.int64, "checksum": "V32"}
_COLUMNS = np.dtype(
    [
        (name, _OF_FIELD.get(name, _OF_KIND[kind]))
        for name, kind in PageEntry.__annotations__.items()
    ]
)
_CHECKSUM = PageEntry._fields.index("checksum")


class Entries:
    """Those of one shard, packed: as objects, millions of them would fill the memory."""

    __slots__ = ("table",)

    def __init__(self, rows: Iterable[tuple[Any, ...]]) -> None:
        self.table = np.array([tuple(_converted(row, bytes.fromhex)) for row in rows], _COLUMNS)
        self.table["finding"] = [*map(intern, self.table["finding"])]
        first: dict[str, str] = {}  # the pages of a long file share its name
        self.table["file"] = [first.setdefault(file, file) for file in self.table["file"]]

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, place: int) -> PageEntry:
        return PageEntry._make(_converted(self.table.item(place), bytes.hex))

    def __iter__(self) -> Iterator[PageEntry]:
        return map(self.__getitem__, range(len(self)))

    def __getstate__(self) -> Any:
        """Pickled as an array, each would bring its own copy of the columns' description."""
        return self.table.tolist()

    def __setstate__(self, rows: Any) -> None:
        self.table = np.array(rows, _COLUMNS)


def _converted(row: Iterable[Any], of_checksum: Callable[[Any], object]) -> list[Any]:
    fields = [*row]
    fields[_CHECKSUM] = of_checksum(fields[_CHECKSUM])
    return fields
