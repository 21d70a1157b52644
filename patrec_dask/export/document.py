"""What every format is given: one source file, and the way to its final pages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from html import escape
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from patrec_dask import __version__
from patrec_dask.archive.locations import printable
from patrec_dask.page import BOX, CERTAIN, Box, Line, Page, RegionKind, Word
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.verdicts import Results

SOFTWARE = f"patrec {__version__}"
HYPHENS = "-‐¬⸗\u00ad"
_SHARES = np.array([f"{n / CERTAIN:g}" for n in range(CERTAIN + 1)], object)
_MARKUP = re.compile("[&<>\"'\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Document:
    shelved: list[Shelved]  # the pages that did not fail
    results: Results
    model: str  # which reader and which generation

    @property
    def file(self) -> str:
        return self.shelved[0].entry.file

    @property
    def checksum(self) -> str:
        return self.shelved[0].entry.checksum

    @property
    def page_count(self) -> int:
        return self.shelved[0].entry.page_count

    def pages(self) -> Iterator[tuple[int, Page]]:
        return ((final.entry.number, final.page) for final in self.results.pages(self.shelved))


def as_text(text: str) -> str:
    """Text that stays text in an XML or HTML element or attribute."""
    return escape(printable(text)) if _MARKUP.search(text) else text


def regions_of(page: Page) -> Iterator[tuple[int, RegionKind, Box, list[Line]]]:
    """The regions that have text, in reading order, and then the pictures."""
    lines = {
        region: list(own) for region, own in groupby(page.text_lines, lambda line: line.region)
    }
    for number, (kind, *box) in enumerate(page.regions.tolist()):
        if number in lines or kind == RegionKind.PICTURE:
            yield number, RegionKind(kind), Box(*box), lines.get(number, [])


class Spelled(NamedTuple):
    """A page's glyphs as columns of ready text, which every format would otherwise make anew."""

    texts: list[str]  # safe in XML
    confidences: list[str]
    percents: list[str]
    left: list[str]
    top: list[str]
    width: list[str]
    height: list[str]
    right: list[str]  # the first column beyond it
    bottom: list[str]
    last_column: list[str]
    last_row: list[str]

    @classmethod
    def of(cls, page: Page) -> "Spelled":
        x, y, width, height = (page.glyphs[edge] for edge in BOX)
        confidence, numerals = (
            page.glyphs["confidence"],
            _numerals(max(page.width, page.height, 100).bit_length()),
        )
        edges = x, y, width, height, x + width, y + height, x + width - 1, y + height - 1
        safe = {text: as_text(text) for text in set(page.spellings)}
        return cls(
            [safe[text] for text in page.spellings],
            _SHARES[confidence].tolist(),
            *(numerals[column].tolist() for column in ((confidence + 5) // 10, *edges)),
        )


@cache
def _numerals(bits: int) -> NDArray[np.object_]:
    return np.array([str(number) for number in range(2**bits)], object)


def broken_words(page: Page) -> Iterator[tuple[Word, Word, str]]:
    """The two parts of each word that a hyphen breaks at the end of a line, and the whole."""
    for line, following in pairwise(page.text_lines):
        first, second = line.words[-1], following.words[0]
        if first.text[-1] in HYPHENS and first.text[-2:-1].isalpha() and second.text[0].isalpha():
            # Before a capital, the hyphen is the word's own.
            yield (
                first,
                second,
                (first.text if second.text[0].isupper() else first.text[:-1]) + second.text,
            )
