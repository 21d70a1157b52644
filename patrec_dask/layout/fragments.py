"""Group letters into fragments of lines. A fragment never spans a gap as wide as a gutter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from patrec_dask.imaging.arrays import components, morph_mask
from patrec_dask.layout.boxes import Boxes, cheapest, connect, nearest, quantile_by
from patrec_dask.layout.marks import Chains
from patrec_dask.page import Floats, Integers, Mask


@dataclass(frozen=True)
class Fragments:
    letters: Boxes
    groups: Integers  # the fragment of each letter

    @cached_property
    def boxes(self) -> Boxes:
        return self.letters.merged(self.groups)

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.groups)

    @cached_property
    def sizes(self) -> Floats:
        return quantile_by(self.groups, self.letters.height, 0.5)

    @cached_property
    def are_words(self) -> Mask:
        """Those that are unlikely to be specks, accents or punctuation."""
        is_long = (self.counts >= 3) | (self.boxes.width > 2.2 * self.sizes)
        return np.asarray(is_long & (self.sizes > 0.6 * np.median(self.letters.height)))

    @cached_property
    def links(self) -> tuple[Integers, Integers]:
        """Each fragment with the next one on its line, however far away."""
        boxes, sizes = self.boxes, self.sizes
        y_left, y_right = self._level_near(boxes.left), self._level_near(boxes.right)
        starts, ends = (
            np.column_stack([boxes.left, 8 * y_left]),
            np.column_stack([boxes.right, 8 * y_right]),
        )
        a, b = nearest(starts, ends, 8)
        low, high = np.minimum(sizes[a], sizes[b]), np.maximum(sizes[a], sizes[b])
        gap, step = boxes.left[b] - boxes.right[a], np.abs(y_left[b] - y_right[a])
        fits = (high <= 2.1 * low) & (step <= 0.55 * low) & (gap > -3 * low)
        fits &= (boxes.left[b] > boxes.left[a]) & (boxes.right[b] > boxes.right[a])
        a, b, cost = a[fits], b[fits], (np.abs(gap) + 3 * step)[fits]
        # A stray mark must not take the place of the next word, so words link among themselves too.
        wordy = np.flatnonzero(self.are_words[a] & self.are_words[b])
        best = cheapest(a, cost)
        best = np.union1d(
            best[cheapest(b[best], cost[best])], wordy[cheapest(a[wordy], cost[wordy])]
        )
        return a[best], b[best]

    def joined(self, first: Integers, second: Integers) -> "Fragments":
        return Fragments(self.letters, connect(len(self.boxes), first, second)[self.groups])

    def _level_near(self, x: Floats) -> Floats:
        """The height of each fragment's middle near one of its ends."""
        letters = self.letters
        distance = np.abs(letters.x - x[self.groups]) / self.sizes[self.groups]
        weights = 1 / (1 + (distance / 5) ** 4)
        return np.bincount(self.groups, weights * letters.y) / np.bincount(self.groups, weights)


def by_chains(chains: Chains, size: float, fences: Mask) -> Integers:
    """Follow each letter to its neighbour. It suits any mix of sizes, and curved lines."""
    letters, a, b = chains.letters, chains.first, chains.second
    is_open = ~_at(fences, (letters.right[a] + letters.left[b]) / 2, letters.y[a])
    return connect(len(letters), a[is_open], b[is_open])


def by_smearing(chains: Chains, size: float, fences: Mask) -> Integers:
    """Run-length smoothing (RLSA): fill the short white runs of each row."""
    cores = _paint_cores(chains.letters, fences.shape)
    smeared = morph_mask(cores, cv2.MORPH_CLOSE, 1, round(size)) & ~fences | cores
    return _renumber(_at(components(smeared)[0], chains.letters.x, chains.letters.y))


def by_projection(chains: Chains, size: float, fences: Mask) -> Integers:
    """Give each letter to the nearest peak of the row profile. It suits one straight column."""
    from scipy.signal import find_peaks

    letters = chains.letters
    profile = _paint_cores(letters, fences.shape).sum(axis=1, dtype=np.float64)
    profile = cv2.GaussianBlur(np.pad(profile, 1), (0, 0), size / 4).ravel()
    peaks = find_peaks(profile, distance=max(1, 1.4 * size))[0] - 1
    rows = np.searchsorted((peaks[1:] + peaks[:-1]) / 2, letters.y)
    return _split_at_gaps(letters, rows, size)


def by_hough(chains: Chains, size: float, fences: Mask) -> Integers:
    """Straight lines through the letters' centres, strongest first. Each may have its own slope."""
    from skimage.transform import hough_line, hough_line_peaks

    letters, cell = chains.letters, size / 2
    centres = np.zeros([int(side / cell) + 1 for side in fences.shape], bool)
    centres[(letters.y / cell).astype(int), (letters.x / cell).astype(int)] = True
    votes, angles, offsets = hough_line(centres, np.radians(np.linspace(87, 93, 31)))
    votes = cv2.blur(votes.astype(np.float32), (1, 3)) + 0.1 * votes
    _, angles, offsets = hough_line_peaks(votes, angles, offsets, 2, 30, threshold=0.5)
    rows = np.full(len(letters), -1)
    for row, (angle, offset) in enumerate(zip(angles, (offsets + 0.5) * cell, strict=True)):
        distance = np.abs(letters.x * np.cos(angle) + letters.y * np.sin(angle) - offset)
        rows[(rows < 0) & (distance < 0.7 * size)] = row
    rows = np.where(rows < 0, len(angles) + by_chains(chains, size, fences), rows)
    return _split_at_gaps(letters, rows, size)


LINE_FINDERS: dict[str, Callable[[Chains, float, Mask], Integers]] = {
    "chains": by_chains,
    "smearing": by_smearing,
    "projection": by_projection,
    "hough": by_hough,
}


def _paint_cores(letters: Boxes, shape: tuple[int, ...]) -> Mask:
    """The middle rows of each letter, which the lines above and below do not reach."""
    cores = np.zeros(shape, bool)
    reach = 0.2 * letters.height
    for left, top, right, bottom in zip(
        letters.left, letters.y - reach, letters.right, letters.y + reach, strict=True
    ):
        cores[int(top) : int(bottom) + 1, int(left) : int(right)] = True
    return cores


def _split_at_gaps(letters: Boxes, rows: Integers, size: float) -> Integers:
    order = np.lexsort((letters.left, rows))
    a, b = order[:-1], order[1:]
    is_close = (rows[a] == rows[b]) & (letters.left[b] - letters.right[a] < size)
    return connect(len(letters), a[is_close], b[is_close])


def _at(image: np.ndarray, x: Floats, y: Floats) -> np.ndarray:
    return image[y.astype(np.intp), x.astype(np.intp)]


def _renumber(groups: Integers) -> Integers:
    return np.unique(groups, return_inverse=True)[1]
