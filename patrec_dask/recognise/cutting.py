"""Cut what was read into glyphs."""

from dataclasses import dataclass, replace

import numpy as np

from patrec_dask.layout import glyphs
from patrec_dask.layout.boxes import Boxes, cheapest
from patrec_dask.layout.cutters import GLYPH_CUTTERS
from patrec_dask.page import Grey, Integers
from patrec_dask.reader.decoding import BLANK, Characters
from patrec_dask.reader.strips import FRAME, GAP, Kind
from patrec_dask.recognise.conventions import apply_conventions, are_strays
from patrec_dask.recognise.reading import Reading
from patrec_dask.settings import Layout

UNREAD = ord("\N{REPLACEMENT CHARACTER}")


@dataclass(frozen=True)
class Cutting:
    """A row for each glyph, in the order of the strip."""

    characters: Characters
    boxes: Boxes  # on the sheet
    pictures: Grey
    spans: Integers  # its band, and its first and last column in the strip


def cut_glyphs(reading: Reading, layout: Layout) -> Cutting:
    """Around the reader's characters if it knows the script, and else by the look of the ink."""
    ink, cuts, characters = reading.strip.ink, reading.frames.cuts, reading.characters
    owners = None
    if layout.glyphs == "auto" and not reading.is_unknown_script:
        left, right = glyphs.cut_around(characters.x, characters.starts_word, ink, cuts)
        if layout.words != "auto":
            starts_word = glyphs.WORD_FINDERS[layout.words](
                *_trimmed(ink, left, right), characters.line
            )
            characters = replace(characters, starts_word=starts_word)
    else:
        pieces = GLYPH_CUTTERS["components" if layout.glyphs == "auto" else layout.glyphs](
            ink, cuts
        )
        (left, right), owners = pieces.spans, pieces.owners
        characters = _characters_within(reading, left, right, layout.words)
    keep = reading.is_text[characters.line]
    if not reading.is_unknown_script:
        keep &= ~are_strays(characters)
        # A word whose first character is dropped starts at its second.
        characters.starts_word[1:] |= characters.starts_word[:-1] & ~keep[:-1]
    pictures, boxes = glyphs.lift(ink, left, right, owners)
    characters, pictures, boxes = characters[keep], pictures[keep], boxes[keep]
    if not reading.is_unknown_script:
        characters = apply_conventions(characters, boxes)
    spans = np.column_stack([characters.line, boxes.left, boxes.right]).astype(np.int64)
    return Cutting(
        characters.with_caution(reading.caution),
        reading.strip.to_sheet(boxes, characters.line),
        pictures,
        spans,
    )


def _trimmed(ink: Grey, left: Integers, right: Integers) -> tuple[Integers, Integers]:
    boxes = glyphs.lift(ink, left, right)[1]
    return boxes.left.astype(np.int64), boxes.right.astype(np.int64)


def _characters_within(reading: Reading, left: Integers, right: Integers, words: str) -> Characters:
    """For each span, the reader's best guess among the characters that it saw there."""
    seen, centres = reading.characters, (left + right) // 2
    line = np.searchsorted(reading.strip.starts - GAP // 2, centres, side="right") - 1
    code, chance = np.full(len(left), BLANK), np.zeros(len(left))
    if len(left):
        span = np.searchsorted(np.maximum.accumulate((right[:-1] + left[1:]) / 2), seen.x)
        best = cheapest(span, -seen.chance)
        code[span[best]] = seen.code[best]
        chance[span[best]] = seen.chance[best] * reading.share(Kind.LATIN)
    starts_word = glyphs.WORD_FINDERS["gaps" if words == "auto" else words](left, right, line)
    word = np.cumsum(starts_word) - 1
    code[starts_word & (np.bincount(word, code) == 0)[word]] = UNREAD  # so that no word vanishes
    no_rival = np.full(len(left), BLANK), np.zeros(len(left))
    return Characters(centres // FRAME, line, starts_word, code, chance, *no_rival)
