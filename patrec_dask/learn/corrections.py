"""The last word on a page: a person's corrections, and the direction in which its lines run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from patrec_dask.learn.alignment import is_right_to_left, logical_order, spread
from patrec_dask.page import CERTAIN, Box, Finding, Integers, Page, enclosing_boxes


class Correction(NamedTuple):
    box: Box  # of a line
    text: str


def corrected(
    page: Page, glyph_texts: Mapping[int, str], lines: Sequence[Correction]
) -> tuple[Page, Integers]:
    """The page in logical order, and the row that each of its glyphs had before."""
    order = np.arange(len(page.glyphs))
    is_seen = page.finding is not Finding.BORN_DIGITAL  # whose text is in logical order already
    may_run_backwards = is_seen and any(map(is_right_to_left, set(page.spellings)))
    if not len(order) or not (glyph_texts or lines or may_run_backwards):
        return page, order
    glyphs, spellings = page.glyphs.copy(), list(page.spellings)
    for row, text in glyph_texts.items():
        spellings[row], glyphs["confidence"][row] = text, CERTAIN

    firsts = np.flatnonzero(np.diff(glyphs["line"], prepend=-1))
    boxes = enclosing_boxes(glyphs, firsts)
    typed = {line: c.text for c in lines if (line := line_at(c.box, boxes)) is not None}
    starts_word = np.ones(len(order), bool)
    for line, (start, stop) in enumerate(pairwise([*firsts.tolist(), len(order)])):
        if is_seen and is_right_to_left(typed.get(line) or "".join(spellings[start:stop])):
            order[start:stop] = start + np.array(logical_order(spellings[start:stop]))
        rows = order[start:stop]
        starts_word[start + 1 : stop] = np.diff(glyphs["word"][rows]) != 0
        spellings[start:stop] = [spellings[row] for row in rows]
        if line in typed:
            fitted = spread(typed[line], spellings[start:stop], starts_word[start:stop].tolist())
            spellings[start:stop], starts_word[start:stop] = fitted
            glyphs["confidence"][rows] = CERTAIN
    glyphs = glyphs[order]
    glyphs["word"] = np.cumsum(starts_word) - 1
    return replace(page, glyphs=glyphs, spellings=spellings), order


def line_at(box: Box, boxes: Integers | Sequence[Box]) -> int | None:
    """The line that overlaps the box most, if they are much the same."""
    lines = np.reshape(boxes, (-1, 4))
    near, far = (
        np.maximum(lines[:, :2], box[:2]),
        np.minimum(lines[:, :2] + lines[:, 2:], np.add(box[:2], box[2:])),
    )
    shared = (far - near).clip(0).prod(axis=1)
    overlap = shared / (lines[:, 2:].prod(axis=1) + box.width * box.height - shared)
    return int(overlap.argmax()) if overlap.max(initial=0) > 0.4 else None
