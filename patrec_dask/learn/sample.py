"""A bounded sample of an archive's glyphs, drawn so that it does not depend on the shards."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from patrec_dask.page import CERTAIN, Floats, Grey, Integers, Mask, Table, as_characters

SURE = 0.8 * CERTAIN
BORROWED = -1  # in place of the page, for a glyph of another archive


@dataclass(frozen=True)
class Sample:
    """A row for each glyph."""

    page: Integers  # the place of its page in the archive
    glyphs: Table
    features: Grey
    pictures: Grey  # packed
    is_unknown_script: Mask
    stands_for: Floats  # glyphs of the archive; 0 if it is here only for its label
    label: Integers  # an index into the labels in force, or -1

    def __len__(self) -> int:
        return len(self.page)

    def __getitem__(self, rows: Mask | Integers | slice) -> "Sample":
        return Sample(*(getattr(self, column.name)[rows] for column in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence["Sample"]) -> "Sample":
        """In the order of the pages, however the parts were cut."""
        whole = cls(*(np.concatenate([getattr(p, c.name) for p in parts]) for c in fields(cls)))
        return whole[np.argsort(whole.page, kind="stable")]

    @property
    def characters(self) -> NDArray[np.str_]:
        return as_characters(self.glyphs["character"])


def chances_of_drawing(glyphs: Table, rate: float) -> Floats:
    """For each glyph of a page. Rare and doubtful ones are favoured, as they need clusters too."""
    if rate >= 1:
        return np.ones(len(glyphs))
    kinds = np.where(glyphs["confidence"] < SURE, -1, 1) * glyphs["character"]
    _, kind, counts = np.unique(kinds, return_inverse=True, return_counts=True)
    weights = counts[kind] ** -0.5
    return np.asarray(np.minimum(weights * rate / weights.mean(), 1))
