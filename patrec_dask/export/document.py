"""What every format is given: one source file, and the way to its final pages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from itertools import groupby, pairwise

from patrec_dask import __version__
from patrec_dask.archive.locations import printable
from patrec_dask.page import BOX, CERTAIN, Box, Line, Page, RegionKind, Word
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.verdicts import Results

SOFTWARE = f"patrec {__version__}"
HYPHENS = "-‐¬⸗\u00ad"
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


def glyphs_of(page: Page) -> list[tuple[str, int, int, int, int, float]]:
    """The text, box and confidence of each glyph."""
    columns = (page.glyphs[edge].tolist() for edge in BOX)
    confidences = (page.glyphs["confidence"] / CERTAIN).tolist()
    return list(zip(page.spellings, *columns, confidences, strict=True))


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
