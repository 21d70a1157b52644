"""The connected marks of ink on a page, and what they say of its scale and direction."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from patrec_dask.imaging.arrays import components
from patrec_dask.layout.boxes import Boxes, cheapest, connect, nearest
from patrec_dask.page import Integers, Mask

SMALLEST_LETTER = 3  # pixels
CELL = 48


@dataclass(frozen=True)
class Chains:
    """Marks that could be letters, each linked to the like mark that follows it closely."""

    letters: Boxes
    first: Integers
    second: Integers

    @classmethod
    def of(cls, letters: Boxes) -> "Chains":
        # Height counts treble, so that the nearest marks are those of the same line.
        starts, ends = (np.column_stack([x, 3 * letters.y]) for x in (letters.left, letters.right))
        a, b = nearest(starts, ends, 4)
        low = np.minimum(letters.height[a], letters.height[b])
        high = np.maximum(letters.height[a], letters.height[b])
        gap, step = letters.left[b] - letters.right[a], np.abs(letters.y[a] - letters.y[b])
        fits = (high <= 2.1 * low) & (step <= 0.42 * low) & (gap <= 0.5 * (low + high) * 0.9)
        fits &= (letters.x[b] > letters.x[a]) & (gap > -low)
        a, b, cost = a[fits], b[fits], (gap + 2 * step)[fits]
        best = cheapest(a, cost)
        best = best[cheapest(b[best], cost[best])]
        return cls(letters, a[best], b[best])

    @cached_property
    def in_words(self) -> Mask:
        """The letters of chains of three or more."""
        groups = connect(len(self.letters), self.first, self.second)
        return np.asarray(np.bincount(groups)[groups] >= 3)

    @property
    def tight_share(self) -> float:
        """The share of the ink that stands as close as the letters of a word do."""
        letters, a, b = self.letters, self.first, self.second
        is_tight = letters.left[b] - letters.right[a] < 0.45 * letters.height[a]
        return float(letters.width[a[is_tight]].sum() / max(letters.width.sum(), 1))


class Marks:
    def __init__(self, ink: Mask) -> None:
        self.ink = ink
        self.labels, self.stats = components(ink)
        self.boxes = Boxes.from_stats(self.stats)

    @property
    def areas(self) -> NDArray[np.int32]:
        return self.stats[:, 4]

    @cached_property
    def could_be_letter(self) -> Mask:
        width, height = self.boxes.width, self.boxes.height
        is_solid = self.areas > 0.08 * width * height
        is_shaped = (height > SMALLEST_LETTER) & is_solid & (width < 25 * height)
        return np.asarray(is_shaped & ~self.in_half_tone)

    @cached_property
    def half_tones(self) -> Mask:
        """For each CELL of the page: is it full of solid dots, as no text of any size is?"""
        width, height = self.boxes.width, self.boxes.height
        is_dot = (np.abs(width - height) <= np.maximum(1, 0.2 * height)) & (
            self.areas > 0.6 * width * height
        )
        shape = [side // CELL + 1 for side in self.ink.shape]
        dots, marks = (
            np.bincount(self._cells, own, shape[0] * shape[1]).reshape(shape)
            for own in (is_dot, None)
        )
        return np.asarray((dots >= 12) & (dots > 0.8 * marks) | (marks >= 90))

    @property
    def in_half_tone(self) -> Mask:
        return np.asarray(self.half_tones.ravel()[self._cells] & (self.boxes.height < CELL / 6))

    @cached_property
    def _cells(self) -> Integers:
        rows, columns = ((place // CELL).astype(np.int64) for place in (self.boxes.y, self.boxes.x))
        return np.asarray(rows * (self.ink.shape[1] // CELL + 1) + columns)

    @cached_property
    def chains(self) -> Chains:
        return Chains.of(self.boxes[self.could_be_letter])

    @cached_property
    def run_down_the_page(self) -> bool:
        across = self.chains.tight_share
        if across > 0.6:
            return False
        turned = self.boxes.transposed()
        turned = turned[(turned.height > SMALLEST_LETTER) & ~self.in_half_tone]
        return Chains.of(turned).tight_share > 1.2 * across

    @cached_property
    def letter_size(self) -> float:
        """The height of a middling letter: a little more than that of an x."""
        chains = self.chains
        letters = chains.letters[chains.in_words] if chains.in_words.any() else chains.letters
        if not len(letters):
            return 0
        weights = np.minimum(letters.width, 3 * letters.height)
        return float(np.quantile(letters.height, 0.5, weights=weights, method="inverted_cdf"))
