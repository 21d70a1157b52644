"""Cut a strip of lines into glyphs and words. Places are columns and rows of the strip."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from patrec_dask.layout.boxes import Boxes
from patrec_dask.page import PICTURE, Floats, Grey, Integers, Mask

Pixel = TypeVar("Pixel", bound=np.generic)
Owners = NDArray[np.int32]  # for each pixel of a strip, the glyph that it belongs to, or -1

INK = 100  # of 255
EDGE = 5  # rows at the top and foot, where the neighbouring lines intrude
_WIDEST = 48


def inked_columns(strip: Grey) -> Mask:
    return np.asarray(strip[EDGE : -EDGE + 1].max(axis=0) > INK)


def cut_around(
    centres: Integers, starts_word: Mask, strip: Grey, cuts: Floats
) -> tuple[Integers, Integers]:
    """The columns of characters whose centres are known: the best cut between each pair."""
    edges = np.concatenate([[0], centres, [strip.shape[1]]])
    between = np.repeat(np.arange(len(centres) + 1), np.diff(edges))
    is_space = np.append(starts_word, True)[between]
    white = ~inked_columns(strip)
    whiteness = cv2.blur(white.astype(np.float32)[None], (9, 1))[0]
    merit = np.where(is_space, 20 * whiteness, cuts + white)
    keys = (merit.clip(-30, 30) * 64).astype(np.int64) * len(merit) + np.arange(len(merit))
    best = np.maximum.reduceat(keys, edges[:-1]) % len(merit)
    left = np.clip(best[:-1], centres - _WIDEST // 2, centres - 1)
    return left, np.clip(best[1:], centres + 1, centres + _WIDEST // 2)


def words_by_gaps(left: Integers, right: Integers, lines: Integers) -> Mask:
    """Which glyphs start a word: those after a gap that is wide for their own line."""
    gaps = (left - np.roll(right, 1)).clip(0, 24)
    starts = np.diff(lines, prepend=-1) != 0
    for start, stop in pairwise([*np.flatnonzero(starts), len(left)]):
        own = gaps[start + 1 : stop]
        if len(own):
            letter_gap, wide = np.median(own), np.quantile(own, 0.92)
            starts[start + 1 : stop] = own > max(
                letter_gap + 3, min((letter_gap + wide) / 2, letter_gap + 7)
            )
    return np.asarray(starts)


def words_by_smearing(left: Integers, right: Integers, lines: Integers) -> Mask:
    """Run-length smoothing with one length for the page: gaps shorter than it close up."""
    gaps = left - np.roll(right, 1)
    return np.asarray((gaps > np.median(gaps) + 4) | (np.diff(lines, prepend=-1) != 0))


WORD_FINDERS: dict[str, Callable[[Integers, Integers, Integers], Mask]] = {
    "gaps": words_by_gaps,
    "smearing": words_by_smearing,
}


def lift(
    strip: Grey, left: Integers, right: Integers, owners: Owners | None = None
) -> tuple[Grey, Boxes]:
    """Each glyph's picture, (n, 32, 32), and the box of its ink.

    A picture is the whole height of the line, so it shows the glyph's size and place, and
    whatever accents and dots stand in its columns. With `owners`, it has only the glyph's own ink.
    """
    inked = np.append(np.flatnonzero(inked_columns(strip)), strip.shape[1])
    first, last = inked[np.searchsorted(inked, left)], inked[np.searchsorted(inked, right) - 1]
    has_ink = first < right
    left, right = np.where(has_ink, first, left), np.where(has_ink, last + 1, right)

    corner = (left + right - PICTURE) // 2
    pictures = windows(strip, corner)
    if owners is None:
        columns = corner[:, None] + np.arange(PICTURE)
        pictures *= ((columns >= left[:, None]) & (columns < right[:, None]))[:, None]
    else:
        pictures *= windows(owners, corner) == np.arange(len(corner))[:, None, None]

    rows = np.asarray((pictures > INK).view(np.uint64).any(axis=2))
    for edge in (rows, rows[:, ::-1]):
        intrudes = np.logical_and.accumulate(edge[:, :EDGE], axis=1)
        edge[:, :EDGE] &= ~(intrudes & ~intrudes[:, -1:] & (edge is not rows or ~intrudes[:, 2:3]))
    top, bottom = rows.argmax(axis=1), PICTURE - rows[:, ::-1].argmax(axis=1)
    heights = np.arange(PICTURE)
    pictures[(heights < top[:, None] - 1) | (heights > bottom[:, None])] = 0
    return pictures, Boxes(*np.array([left, top, right, bottom], np.float64))


def windows(strip: NDArray[Pixel], corners: Integers) -> NDArray[Pixel]:
    """The squares of a strip that start at these columns."""
    padded = np.pad(strip, ((0, 0), (PICTURE, PICTURE)))
    squares = sliding_window_view(padded, PICTURE, axis=1).transpose(1, 0, 2)
    return np.ascontiguousarray(squares[corners + PICTURE])
