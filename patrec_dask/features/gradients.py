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
    ink, zones = np.zeros((height + 2, width + 2), np.int32), (columns + 2) * DIRECTIONS
    inked, of_row = np.zeros(width, np.int32), np.zeros(zones, np.float32)
    steps, ways = np.zeros((2, width), np.float32), np.zeros((2, width), np.uint32)
    firsts, shares = np.zeros(width, np.uint32), np.zeros(width, np.float32)
    for glyph in range(count):
        inked[:] = 0
        for y in range(height):
            for x in range(width):
                ink[y + 1, x + 1] = pictures[glyph, y, x]
                inked[x] |= pictures[glyph, y, x]
        left, right = width, -1
        for x in range(width):
            if inked[x]:
                left, right = min(left, x), x
        start, stop = max(left - 1, 0), min(right + 2, width)
        for x in range(start, stop):
            u = (x - (left + right) / 2) * columns / max(right - left + 3, NARROWEST)
            u += columns / 2 + 0.5
            firsts[x], shares[x] = int(u) * DIRECTIONS, u - int(u)
        pooled = sums[glyph].reshape(-1, zones)
        for y in range(height):
            if not _split_gradients(ink, y, steps, ways):
                continue
            of_row[:] = 0
            for x in range(np.uint32(start), np.uint32(stop)):
                for part in range(2):
                    place, further = firsts[x] + ways[part, x], steps[part, x] * shares[x]
                    of_row[place] += steps[part, x] - further
                    of_row[place + np.uint32(DIRECTIONS)] += further
            v = (y + 0.5) * rows / height + 0.5
            row, lower = int(v), np.float32(v - int(v))
            for zone in range(zones):
                pooled[row, zone] += of_row[zone] - lower * of_row[zone]
                pooled[row + 1, zone] += lower * of_row[zone]


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _split_gradients(ink: np.ndarray, y: int, steps: Values, ways: np.ndarray) -> bool:
    """Each of a row, into a step along an axis and one along a diagonal. False if it has none."""
    total = 0
    for x in range(steps.shape[1]):
        falling, rising = ink[y + 2, x + 2] - ink[y, x], ink[y, x + 2] - ink[y + 2, x]
        dx = np.int32(falling + rising + 2 * (ink[y + 1, x + 2] - ink[y + 1, x]))
        dy = np.int32(falling - rising + 2 * (ink[y + 2, x + 1] - ink[y, x + 1]))
        steps[0, x] = abs(abs(dx) - abs(dy))
        steps[1, x] = np.float32(min(abs(dx), abs(dy))) * np.float32(1.41421356)
        ways[0, x] = (0 if dx > 0 else 4) if abs(dx) > abs(dy) else (2 if dy > 0 else 6)
        ways[1, x] = (1 if dx > 0 else 3) if dy > 0 else (7 if dx > 0 else 5)
        total |= int(dx | dy)
    return total != 0
