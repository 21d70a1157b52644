"""Compare words by their look alone, so that the script does not matter.

A word is its ink with the gaps closed, as a row of columns that each say which way the edges run.
Two words are as alike as their columns, along the best warping of one onto the other.
"""

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from patrec_dask.imaging.arrays import components
from patrec_dask.matching.mark import ink_of_cutting
from patrec_dask.page import Floats, Grey, Integers, Table, as_characters

HEIGHT, BANDS, DIRECTIONS, STRIDE = 28, 7, 8, 2
INKED = 80  # of 255
LIKE_LENGTH = 1.3  # a word is compared with those up to so many times longer or shorter
SHORTEST = 5  # the length of about two letters
WORST = 8  # columns: about a letter
Columns = NDArray[np.float32]


def cut_out(grey: Grey) -> Grey | None:
    """The ink of the word in a picture, without what intrudes on it. None if it is no word."""
    ink = (ink_of_cutting(grey) * 255).astype(np.uint8)
    labels, stats = components(ink > 110)
    if not len(stats):
        return None
    x, y, width, height, area = stats.T
    middle = np.average(y + height / 2, weights=area)
    is_body = (y < middle) & (y + height > middle)
    is_at_rim = (y == 0) | (y + height == len(ink))
    is_cut_off = ((x == 0) | (x + width == ink.shape[1])) & (
        area < 0.2 * np.median(area[is_body] if is_body.any() else area)
    )
    is_own = (is_body | ~is_at_rim) & ~is_cut_off
    if area[is_body].sum() < 0.7 * area[is_own].sum() or not is_own.any():
        return None
    own = ink * cv2.dilate(
        np.append(False, is_own)[labels].view(np.uint8), np.ones((3, 3), np.uint8)
    )
    scale = min(1, 36 / np.ptp([y[is_own].min(), (y + height)[is_own].max()]))
    small = np.asarray(
        cv2.resize(own, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8
    )
    word = np.ascontiguousarray(small[:, small.max(axis=0) > INKED])
    return word if word.shape[1] > 8 and measure(word)[2] > SHORTEST else None


def spans(glyphs: Table, pictures: Grey, is_unknown_script: bool) -> Integers:
    """(words, 2): the first glyph of each and the one after its last, punctuation left off."""
    if is_unknown_script:  # a letter fills most of the rows in which its line has most ink
        firsts = np.flatnonzero(np.diff(glyphs["line"], prepend=-1))
        has_ink = pictures.max(axis=2) > INKED
        usual = np.add.reduceat(has_ink, firsts, dtype=np.int64)
        band = (usual > 0.7 * usual.max(axis=1, keepdims=True)).repeat(
            np.diff([*firsts, len(glyphs)]), axis=0
        )
        is_letter = (has_ink & band).sum(axis=1) > 0.72 * band.sum(axis=1)
    else:
        is_letter = np.char.isalnum(as_characters(glyphs["character"]))
    rows = np.flatnonzero(is_letter)
    words = glyphs["word"][rows]
    return np.column_stack(
        [rows[np.diff(words, prepend=-1) != 0], rows[np.diff(words, append=-1) != 0] + 1]
    )


class Strip:
    """The glyphs of a page end to end, with no paper between."""

    def __init__(self, pictures: Grey) -> None:
        is_inked = pictures.max(axis=1) > INKED
        self.ink = np.ascontiguousarray(pictures.transpose(0, 2, 1)[is_inked].T)
        self.edges = np.append(0, is_inked.sum(axis=1).cumsum())

    def word(self, start: int, stop: int) -> Grey:
        return np.ascontiguousarray(self.ink[:, self.edges[start] : self.edges[stop]])


class Sought:
    def __init__(self, ink: Grey) -> None:
        self.length = measure(ink)[2]
        self.columns = columns(ink, max(4, round(1.6 * self.length)))

    def among(self, strip: Strip, spans: Integers) -> Floats:
        """Its likeness to each word, or 0 where their lengths rule that out."""
        edges, scores = strip.edges[spans], np.zeros(len(spans))
        ratios = _lengths(strip.ink, edges) / self.length
        for number in np.flatnonzero((ratios < LIKE_LENGTH) & (ratios > 1 / LIKE_LENGTH)).tolist():
            scores[number] = likeness(
                self.columns, columns(strip.word(*spans[number]), len(self.columns)), WORST
            )
        return scores


@numba.njit(cache=True, nogil=True)
def _lengths(ink: Grey, edges: Integers) -> Floats:
    return np.array([measure(ink[:, edges[n, 0] : edges[n, 1]])[2] for n in range(len(edges))])


@numba.njit(cache=True, nogil=True)
def measure(ink: Grey) -> tuple[float, float, float]:
    """The height of a word's middle; the spread of its ink up and down; its length in such."""
    rows = ink.sum(axis=1).astype(np.float64) + 1e-9
    places = np.arange(len(rows)) + 0.5
    middle = (rows * places).sum() / rows.sum()
    spread = max((rows * np.abs(places - middle)).sum() / rows.sum(), 0.5)
    return middle, spread, ink.shape[1] / spread


def columns(ink: Grey, count: int) -> Columns:
    """(count, features), each of about unit length."""
    middle, spread, _ = measure(ink)
    across, down = ink.shape[1] / (count * STRIDE), 8 * spread / HEIGHT
    matrix = np.array(
        [[across, 0, -0.5 * across - 0.5], [0, down, middle - 0.5 - (HEIGHT + 1) / 2 * down]]
    )
    size, flags = (count * STRIDE + 2, HEIGHT + 2), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    even = cv2.GaussianBlur(
        cv2.warpAffine(ink, matrix, size, flags=flags).astype(np.float32), (3, 3), 0.7
    )
    strengths, angles = cv2.cartToPolar(cv2.Sobel(even, -1, 1, 0), cv2.Sobel(even, -1, 0, 1))
    return _pooled(np.asarray(strengths, np.float32), np.asarray(angles, np.float32), count)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _pooled(strengths: Columns, angles: Columns, count: int) -> Columns:
    sums = np.zeros((count + 2, BANDS + 2, DIRECTIONS), np.float32)
    for y in range(HEIGHT):
        v = (y + 0.5) * BANDS / HEIGHT + 0.5
        band, lower = int(v), v - int(v)
        for x in range(count * STRIDE):
            strength, turn = (
                strengths[y + 1, x + 1],
                angles[y + 1, x + 1] * (DIRECTIONS / 2 / np.pi),
            )
            if strength > 20:
                way, further, column = int(turn), turn - int(turn), x // STRIDE + 1
                for share, own in (
                    (1 - further, way % DIRECTIONS),
                    (further, (way + 1) % DIRECTIONS),
                ):
                    sums[column, band, own] += strength * share * (1 - lower)
                    sums[column, band + 1, own] += strength * share * lower
    smooth = sums[:-2, 1:-1] + 3 * sums[1:-1, 1:-1] + sums[2:, 1:-1]
    rows = np.sqrt(smooth).reshape(count, BANDS * DIRECTIONS)
    norms = np.sqrt((rows * rows).sum(axis=1))
    even: Columns = (rows / (0.75 * norms + 0.25 * norms.mean() + 1e-6).reshape(-1, 1)).astype(
        np.float32
    )
    return even


@numba.njit(cache=True, nogil=True, fastmath=True)
def likeness(a: Columns, b: Columns, window: int) -> float:
    """1 for the same. One wrong letter must tell, so the worst `window` columns count for half."""
    apart = (a * a).sum(axis=1).reshape(-1, 1) + (b * b).sum(axis=1) - 2 * a @ b.T
    totals = np.full((len(a) + 1, len(b) + 1), 1e9)
    totals[0, 0], detour = 0, 0.05
    for i in range(len(a)):
        for j in range(len(b)):
            totals[i + 1, j + 1] = apart[i, j] + min(
                totals[i, j], min(totals[i, j + 1], totals[i + 1, j]) + detour
            )
    costs, i, j, steps = np.zeros(len(a) + len(b)), len(a), len(b), 0
    while i and j:
        before, up, left = (
            totals[i - 1, j - 1],
            totals[i - 1, j] + detour,
            totals[i, j - 1] + detour,
        )
        cost = totals[i, j]
        i, j = (
            (i - 1, j - 1) if before <= min(up, left) else (i - 1, j) if up < left else (i, j - 1)
        )
        costs[steps], steps = cost - totals[i, j], steps + 1
    window = min(window, steps)
    worst = np.convolve(costs[:steps], np.ones(window)).max() / window
    return float(1 - (costs.sum() / steps + worst) / 2)
