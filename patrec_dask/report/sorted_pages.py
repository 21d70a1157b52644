"""The page groups and duplicates, laid out for the morning's report."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from patrec_dask.report.pictures import as_jpeg
from patrec_dask.store.catalogue import Shelf
from patrec_dask.store.sortings import (
    NONE,
    SHOWN_A_GROUP,
    SHOWN_GROUPS,
    SHOWN_PAIRS,
    THUMBNAIL,
    Sorting,
)


class Thumbnail(NamedTuple):
    file: str
    number: int
    picture: bytes


class ContactSheet(NamedTuple):
    group: int  # from 1
    size: int
    kinds: list[tuple[str, int]]  # the commonest
    pages: list[Thumbnail]


def contact_sheets(sorting: Sorting, pages: Shelf) -> list[ContactSheet]:
    sheets = []
    for group in np.unique(sorting.pages["group"])[:SHOWN_GROUPS].tolist():
        kinds = sorting.pages["kind"][sorting.pages["group"] == group]
        named = [
            (sorting.kinds[kind], n)
            for kind, n in Counter(kinds[kinds != NONE].tolist()).most_common(3)
        ]
        shown = [_thumbnail(sorting, pages, row) for row in sorting.members(group, SHOWN_A_GROUP)]
        sheets.append(ContactSheet(group + 1, len(kinds), named, shown))
    return sheets


def rescanned_pairs(sorting: Sorting, pages: Shelf) -> list[list[Thumbnail]]:
    originals = sorting.pages["original"]
    repeats = np.flatnonzero(originals != NONE)[:SHOWN_PAIRS]
    return [[_thumbnail(sorting, pages, own) for own in (originals[row], row)] for row in repeats]


def _thumbnail(sorting: Sorting, pages: Shelf, row: int) -> Thumbnail:
    ink = sorting.thumbnails[np.searchsorted(sorting.shown, row)]
    return Thumbnail(*pages[row].entry.key, as_jpeg(~ink, THUMBNAIL))
