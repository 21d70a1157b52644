"""CSV that a spreadsheet opens safely."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from patrec_dask.archive.locations import printable
from patrec_dask.page import BOX, CERTAIN
from patrec_dask.store.verdicts import FinalPage

GLYPH_COLUMNS = ("file", "page", "line", "word", *BOX, "cluster", "text", "confidence")
# A sign on its own, as a glyph's text often is, is no formula.
_FORMULA = re.compile(r"'*\s*[=+\-@].", re.DOTALL)


def as_cell(text: str) -> str:
    """Text that would run as a formula gets an apostrophe before it."""
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def write_table(stream: IO[str], header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)


def glyph_rows(final: FinalPage) -> Iterator[tuple[object, ...]]:
    """Lines and words count from 1 here, as pages do."""
    glyphs, start = final.page.glyphs, (as_cell(final.entry.file), final.entry.number)
    cells = {text: as_cell(text) for text in set(final.page.spellings)}
    numbers = (
        glyphs["line"] + 1,
        glyphs["word"] + 1,
        *(glyphs[edge] for edge in BOX),
        final.clusters,
    )
    columns = *(column.tolist() for column in numbers), map(cells.get, final.page.spellings)
    return (
        start + row for row in zip(*columns, (glyphs["confidence"] / CERTAIN).tolist(), strict=True)
    )
