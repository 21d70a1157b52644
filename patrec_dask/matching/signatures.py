"""A few bits for each page, by which its likely rescans are found without comparing all pairs."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from patrec_dask.imaging.arrays import halve
from patrec_dask.page import Floats, Grey, Integers, Mask

BITS = 512  # of a signature
AKIN = 0.74  # the share of them on which two scans of a page agree, at least
TABLES, NEIGHBOURS, CANDIDATES = 48, 3, 2
REACH = 2.1  # standard deviations of the ink, on each side of its middle, that a signature covers


# The coarsest cosines but the very first, which only say that the text is a rectangle.
_TERMS = sorted(np.ndindex(32, 32), key=lambda term: math.hypot(*term))[6 : 6 + BITS]
_ROWS, _COLUMNS = np.array(_TERMS).T
_UPENDING = np.packbits((_ROWS + _COLUMNS) % 2)  # the bits that change if a page is upside down


def signature(likeness: Grey, frame: Floats) -> Grey:
    """The signs of the text block's cosines, whatever its size and place."""
    x, y, across, down = frame[:4]
    step_x, step_y = 2 * REACH * across / 256, 2 * REACH * down / 256
    matrix = np.array([[step_x, 0, x - 128 * step_x], [0, step_y, y - 128 * step_y]])
    block = cv2.warpAffine(
        likeness, matrix, (256, 256), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    small = halve(halve(np.asarray(block * 8, np.uint8))).astype(np.float32)
    return np.packbits(cv2.dct(small)[_ROWS, _COLUMNS] > 0)


def candidates(
    signatures: Grey, among: Mask, may_be_upended: Mask
) -> Iterator[tuple[int, int, bool]]:
    """Pairs of an earlier and a later page that are worth a look, and whether one is upside down.

    The pages are sorted many times, each by another few of their bits, and only neighbours are
    compared. So the work grows with the pages, not with their pairs.
    """
    page = np.append(np.flatnonzero(among), np.flatnonzero(among & may_be_upended))
    upright = np.count_nonzero(among)
    # A row for each 64 bits, so that each pass reads only what it needs.
    words = np.empty((BITS // 64, len(page)), np.uint64)
    for row, column in zip(words, signatures.view(np.uint64).T, strict=True):
        row[:] = column[page]
    words[:, upright:] ^= _UPENDING.view(np.uint64)[:, None]
    octets, random = words.view(np.uint8), np.random.default_rng(0)
    coarse = np.array([octets[n // 8, n % 8 :: 8] for n in range(BITS // 16)])
    found = np.zeros((0, 4), np.int64)
    for _ in range(TABLES):
        keys = np.zeros(len(page), np.uint32)
        for bit in random.choice(BITS // 2, 24, replace=False).tolist():
            keys <<= 1
            keys |= coarse[bit // 8] >> bit % 8 & 1
        order = np.sort(keys.astype(np.int64) << 32 | np.arange(len(page))) & 2**32 - 1
        rows, distances = [found], np.zeros((NEIGHBOURS, len(page)), np.int16)
        for own in (row[order] for row in words):
            for step, apart in enumerate(distances, 1):
                apart[:-step] += np.bitwise_count(own[:-step] ^ own[step:])
        for step, apart in enumerate(distances, 1):
            near = np.flatnonzero(apart[:-step] < (1 - AKIN) * BITS)
            is_near = near[page[order[near]] != page[order[near + step]]]
            a, b = order[:-step], order[step:]
            a, b = a[is_near], b[is_near]
            is_turned = (a < upright) != (b < upright)
            rows.append(
                np.column_stack(
                    [
                        np.maximum(page[a], page[b]),
                        apart[is_near],
                        np.minimum(page[a], page[b]),
                        is_turned,
                    ]
                )
            )
        found = _nearest_few(np.vstack(rows))
    return ((earlier, later, bool(turned)) for later, _, earlier, turned in found.tolist())


def _nearest_few(pairs: Integers) -> Integers:
    pairs = pairs[np.lexsort(pairs.T[::-1])]
    pairs = pairs[np.diff(pairs, axis=0, prepend=-1).any(axis=1)]
    return np.asarray(
        pairs[np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0]) < CANDIDATES]
    )
