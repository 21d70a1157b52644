"""A labelled set, whatever it was read from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from patrec_dask.errors import UsageError
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.naming import Texts
from patrec_dask.learn.preparation import Column
from patrec_dask.page import Grey, Mask

LARGEST = 2**31  # bytes of a file once unpacked, and of a set in memory
MOST_CLASSES = 1000


@dataclass(frozen=True)
class LabelledSet:
    """A row for each example. It has pictures, or a table of features, or both."""

    classes: Texts
    is_test: Mask  # all false, if the set has no split of its own
    pictures: Grey | None = None  # (n, height, width), ink 255 on 0
    table: Points | None = None
    columns: list[Column] = field(default_factory=list)  # of the table
    is_of_archive: bool = False  # so a picture shows its glyph's size and place on the line
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.classes)

    def merged(self, groups: Sequence[Sequence[str]]) -> "LabelledSet":
        known, rows = np.unique(self.classes, return_inverse=True)
        names = {name: group[0] for group in groups for name in group}
        for name in {name for group in groups for name in group[1:] or group} - set(known):
            raise UsageError(
                f"There is no class {name!r} to merge; the classes are {', '.join(known[:40])}."
            )
        return replace(self, classes=np.array([names.get(name, name) for name in known])[rows])

    def in_numbers(self) -> "LabelledSet":
        """With a column of 0 and 1 for each value of each column of symbols."""
        if self.table is None or not any(column.symbols for column in self.columns):
            return self
        parts, columns = [], []
        for values, (name, _, symbols) in zip(self.table.T[:, :, None], self.columns, strict=True):
            parts.append(values == np.arange(len(symbols)) if symbols else values)
            columns += [Column(f"{name}={symbol}") for symbol in symbols] or [Column(name)]
        return replace(self, table=np.hstack(parts).astype(np.float32), columns=columns)


def check_size(name: object, size: int) -> None:
    if size > LARGEST:
        raise UsageError(f"{name} is past the limit of {LARGEST >> 30} GB; give a sample of it.")
