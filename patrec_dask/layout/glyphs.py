"""Cut a strip of lines into glyphs and words. Places are columns and rows of the strip."""

from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from patrec_dask.imaging.arrays import morph_mask
from patrec_dask.layout.boxes import Boxes
from patrec_dask.page import PICTURE, Floats, Grey, Integers, Mask

INK = 100  # of 255
_EDGE = 5  # rows at the top and foot, where the neighbouring lines intrude
_WIDEST = 48


def inked_columns(strip: Grey) -> Mask:
    return np.asarray(strip[_EDGE : -_EDGE + 1].max(axis=0) > INK)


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


def cut_by_reader(strip: Grey, cuts: Floats) -> Integers:
    """Cut wherever the reader marks a cut, and at each white gap that is too wide for a letter."""
    is_peak = cuts >= cv2.dilate(cuts[None], np.ones((1, 7), np.uint8))[0]
    white = morph_mask(~inked_columns(strip)[None], cv2.MORPH_OPEN, 1, 5)[0]
    return np.flatnonzero(is_peak & (cuts > -1.2) | (np.diff(white, prepend=True) != 0))


def cut_by_components(strip: Grey, cuts: Floats) -> Integers:
    """Cut too often, at every gap and neck of the ink, then keep the cuts that score best."""
    weight = strip[_EDGE:-_EDGE].sum(axis=0) / 255.0
    is_neck = (weight <= cv2.erode(weight[None], np.ones((1, 5), np.uint8))[0]) & (weight < 4)
    white = ~inked_columns(strip)
    near = cv2.dilate(cuts[None], np.ones((1, 3), np.uint8))[0]
    starts, stops = np.flatnonzero(np.diff(white, prepend=True, append=True)).reshape(-1, 2).T
    if not len(starts):
        return starts
    gaps = starts[1:] - stops[:-1]
    scores = (
        np.maximum.reduceat(near, np.column_stack([stops[:-1] - 1, starts[1:] + 1]).ravel())[::2]
        if len(gaps)
        else np.zeros(0)
    )
    is_apart = scores + 0.7 * gaps > -2.5  # pieces of one broken letter are put together again
    necks = np.flatnonzero(is_neck & ~white & (near > -0.8))
    necks = necks[np.diff(necks, prepend=-9) > 3]
    return np.unique([starts[0], stops[-1], *starts[1:][is_apart], *stops[:-1][is_apart], *necks])


GLYPH_CUTTERS: dict[str, Callable[[Grey, Floats], Integers]] = {
    "reader": cut_by_reader,
    "components": cut_by_components,
}


def spans_between(places: Integers, strip: Grey) -> tuple[Integers, Integers]:
    """The stretches between cuts that hold ink, each trimmed to it."""
    inked = np.flatnonzero(inked_columns(strip))
    first, stop = np.searchsorted(inked, places[:-1]), np.searchsorted(inked, places[1:])
    holds_ink = stop - first >= 2
    return inked[first[holds_ink]], inked[stop[holds_ink] - 1] + 1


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


def lift(strip: Grey, left: Integers, right: Integers) -> tuple[Grey, Boxes]:
    """Each glyph's picture, (n, 32, 32), and the box of its ink.

    A picture is the whole height of the line, so it shows the glyph's size and place, and
    whatever accents and dots stand in its columns.
    """
    inked = np.append(np.flatnonzero(inked_columns(strip)), strip.shape[1])
    first, last = inked[np.searchsorted(inked, left)], inked[np.searchsorted(inked, right) - 1]
    has_ink = first < right
    left, right = np.where(has_ink, first, left), np.where(has_ink, last + 1, right)

    corner = (left + right - PICTURE) // 2
    padded = np.pad(strip, ((0, 0), (PICTURE, PICTURE)))
    windows = sliding_window_view(padded, PICTURE, axis=1).transpose(1, 0, 2)
    columns = corner[:, None] + np.arange(PICTURE)
    pictures = np.ascontiguousarray(windows[corner + PICTURE])
    pictures *= ((columns >= left[:, None]) & (columns < right[:, None]))[:, None]

    rows = np.asarray((pictures > INK).view(np.uint64).any(axis=2))
    for edge in (rows, rows[:, ::-1]):
        intrudes = np.logical_and.accumulate(edge[:, :_EDGE], axis=1)
        edge[:, :_EDGE] &= ~(intrudes & ~intrudes[:, -1:] & (edge is not rows or ~intrudes[:, 2:3]))
    top, bottom = rows.argmax(axis=1), PICTURE - rows[:, ::-1].argmax(axis=1)
    heights = np.arange(PICTURE)
    pictures[(heights < top[:, None] - 1) | (heights > bottom[:, None])] = 0
    return pictures, Boxes(*np.array([left, top, right, bottom], np.float64))
