"""Which way the edges of a glyph run, zone by zone: the quick family for lines of print."""

import numba
import numpy as np

from patrec_dask.features.family import Values, family, named
from patrec_dask.page import Grey

DIRECTIONS, ROWS, COLUMNS = 8, 6, 3
NARROWEST = 9  # pixels; a stem is not stretched to the width of an m


@family(named("gradient", ROWS, COLUMNS, range(0, 360, 360 // DIRECTIONS)))
def gradients(pictures: Grey) -> Values:
    """Sobel gradients, pooled by direction over a grid and square-rooted.

    The grid spans the picture's whole height and the ink's own width, so the features change
    with a glyph's size and place on the line, but not with where it lies across its picture.
    """
    sums = np.zeros((len(pictures), ROWS + 2, COLUMNS + 2, DIRECTIONS), np.float32)
    _pool(pictures, sums)
    return np.asarray(np.minimum(np.sqrt(sums[:, 1:-1, 1:-1] * (3 / 255**2)), 1))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _pool(pictures: Grey, sums: Values) -> None:
    """Share each gradient between its two directions and its four nearest zones."""
    count, height, width = pictures.shape
    rows, columns = sums.shape[1] - 2, sums.shape[2] - 2
    ink = np.zeros((height + 2, width + 2), np.int32)
    for glyph in range(count):
        left, right, top, bottom = width, -1, height, -1
        for y in range(height):
            for x in range(width):
                ink[y + 1, x + 1] = pictures[glyph, y, x]
                if pictures[glyph, y, x]:
                    left, right, top, bottom = min(left, x), max(right, x), min(top, y), y
        zones_a_pixel = columns / max(right - left + 3, NARROWEST)
        for y in range(max(top - 1, 0), min(bottom + 2, height)):
            v = (y + 0.5) * rows / height + 0.5
            row, lower = int(v), v - int(v)
            for x in range(max(left - 1, 0), min(right + 2, width)):
                falling, rising = ink[y + 2, x + 2] - ink[y, x], ink[y, x + 2] - ink[y + 2, x]
                dx = falling + rising + 2 * (ink[y + 1, x + 2] - ink[y + 1, x])
                dy = falling - rising + 2 * (ink[y + 2, x + 1] - ink[y, x + 1])
                if dx == 0 and dy == 0:
                    continue
                # The gradient is the sum of a step along an axis and a step along a diagonal.
                straight, slanting = abs(abs(dx) - abs(dy)), min(abs(dx), abs(dy)) * 1.41421356
                axis = (0 if dx > 0 else 4) if abs(dx) > abs(dy) else (2 if dy > 0 else 6)
                diagonal = (1 if dx > 0 else 3) if dy > 0 else (7 if dx > 0 else 5)
                u = (x - (left + right) / 2) * zones_a_pixel + columns / 2 + 0.5
                column, further = int(u), u - int(u)
                for down, share_down in ((0, 1 - lower), (1, lower)):
                    for across, share_across in ((0, 1 - further), (1, further)):
                        share = share_down * share_across
                        sums[glyph, row + down, column + across, axis] += share * straight
                        sums[glyph, row + down, column + across, diagonal] += share * slanting
