"""Lines of real ink with their text, for the reader to learn from."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from patrec_dask.page import Floats, Grey, Integers, Mask, Page

SIDE_ROOM = 3  # pixels


@dataclass(frozen=True)
class CutLine:
    ink: Grey
    text: str  # from left to right, as the reader meets it
    centres: Floats | None = None  # the column of each character but the spaces, where known


def trusted_stretches(strip: Grey, spans: Integers, page: Page, is_trusted: Mask) -> list[CutLine]:
    """Each run of words in a band whose glyphs are all trusted. `spans` follow the page's order.

    A wrong name would be learned as faithfully as a right one, so doubtful words are cut out.
    """
    words = page.glyphs["word"]
    is_whole = (np.bincount(words, ~is_trusted) == 0)[words]
    lines = []
    from_left = np.lexsort((spans[:, 1], spans[:, 0])).tolist()
    for (_, whole), run in groupby(from_left, lambda row: (spans[row, 0], is_whole[row])):
        if whole and (line := _stretch(strip, spans, page, list(run))):
            lines.append(line)
    return lines


def _stretch(strip: Grey, spans: Integers, page: Page, rows: list[int]) -> CutLine | None:
    start = max(0, spans[rows[0], 1] - SIDE_ROOM)
    direction = -1 if rows[0] > rows[-1] else 1
    text, centres, last_word = "", [], page.glyphs["word"][rows[0]]
    for row in rows:
        spelling, word = page.spellings[row][::direction], page.glyphs["word"][row]
        text += " " * int(word != last_word) + spelling
        count, last_word = len(spelling.replace(" ", "")), word
        left, right = spans[row, 1:] - start
        centres += np.linspace(left, right, 2 * count + 1)[1::2].tolist()
    # Where letters join, a typed line says little of which glyph is which letter.
    is_placed = np.mean([len(page.spellings[row]) == 1 for row in rows]) > 0.9
    ink = strip[:, start : spans[rows, 2].max() + SIDE_ROOM]
    return (
        CutLine(ink.copy(), " ".join(text.split()), np.array(centres) if is_placed else None)
        if centres
        else None
    )
