"""Many rectangles at once, and the ways to link and group them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from patrec_dask.page import Floats, Integers, Mask

_ONE_EXACT_TREE = 4  # FLANN_INDEX_KDTREE_SINGLE


@dataclass(frozen=True)
class Boxes:
    left: Floats
    top: Floats
    right: Floats
    bottom: Floats

    @classmethod
    def from_stats(cls, stats: NDArray[np.int32]) -> "Boxes":
        x, y, width, height = stats[:, :4].T.astype(np.float64)
        return cls(x, y, x + width, y + height)

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[float]]) -> "Boxes":
        return cls(*np.array(rows, np.float64).reshape(-1, 4).T)

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, which: Mask | Integers) -> "Boxes":
        return Boxes(self.left[which], self.top[which], self.right[which], self.bottom[which])

    def rows(self) -> Floats:
        return np.stack([self.left, self.top, self.right, self.bottom], axis=1)

    @cached_property
    def width(self) -> Floats:
        return self.right - self.left

    @cached_property
    def height(self) -> Floats:
        return self.bottom - self.top

    @cached_property
    def x(self) -> Floats:
        return (self.left + self.right) / 2

    @cached_property
    def y(self) -> Floats:
        return (self.top + self.bottom) / 2

    def lie_within(self, others: "Boxes") -> Mask:
        """Whether each has its centre in one of the others that is wider than it."""
        is_inside = np.abs(others.x[:, None] - self.x) < others.width[:, None] / 2
        is_inside &= np.abs(others.y[:, None] - self.y) < others.height[:, None] / 2
        return np.asarray((is_inside & (others.width[:, None] > self.width)).any(axis=0))

    def transposed(self) -> "Boxes":
        return Boxes(self.top, self.left, self.bottom, self.right)

    def merged(self, groups: Integers) -> "Boxes":
        """The box around each group; groups are numbered from 0 with none left out."""
        edges = np.full((4, groups.max(initial=-1) + 1), np.inf)
        for edge, values in zip(
            edges, (self.left, self.top, -self.right, -self.bottom), strict=True
        ):
            np.minimum.at(edge, groups, values)
        return Boxes(edges[0], edges[1], -edges[2], -edges[3])


def nearest(starts: Floats, ends: Floats, count: int) -> tuple[Integers, Integers]:
    """Pairs of each end point and its `count` nearest start points, other than its own."""
    count = min(count, len(starts))
    if count < 2:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    # OpenCV's tree, since importing SciPy's takes longer than reading two pages.
    tree = cv2.flann.Index(starts.astype(np.float32), {"algorithm": _ONE_EXACT_TREE})
    found, _ = tree.knnSearch(ends.astype(np.float32), count, params={"checks": -1})
    first, second = np.repeat(np.arange(len(ends)), count), np.asarray(found, np.int64).ravel()
    return first[first != second], second[first != second]


def cheapest(owners: Integers, costs: Floats) -> Integers:
    """The index of each owner's cheapest entry."""
    order = np.lexsort((costs, owners))
    return np.asarray(order[np.diff(owners[order], prepend=-1) != 0])


def connect(count: int, first: Integers, second: Integers) -> Integers:
    """The group of each of `count` things, given the pairs that are linked."""
    # SciPy has this, but its checks on a sparse matrix take longer than all the work.
    roots = np.arange(count)
    while (roots[first] != roots[second]).any():
        ends = roots[first], roots[second]
        np.minimum.at(roots, np.maximum(*ends), np.minimum(*ends))
        while not np.array_equal(roots, higher := roots[roots]):
            roots = higher
    return np.asarray(np.cumsum(roots == np.arange(count))[roots] - 1)


def quantile_by(groups: Integers, values: Floats, share: float) -> Floats:
    """A quantile of the values in each group; groups are numbered as for `Boxes.merged`."""
    sizes = np.bincount(groups)
    places = np.cumsum(sizes) - sizes + np.round((sizes - 1) * share).astype(np.int64)
    keys = groups * (np.ptp(values) + 1) + values if len(values) else values
    return np.asarray(values[np.argsort(keys)[places]])
