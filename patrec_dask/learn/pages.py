"""Group whole pages by their descriptors, and carry the names of a few to the rest."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patrec_dask.learn.clustering import kmeans
from patrec_dask.learn.clustering.hierarchy import cut, hierarchy
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.naming import Texts
from patrec_dask.page import DESCRIPTOR, Floats, Integers

UNSURE = "unsure"
LEAST_CONFIDENCE = 0.5
STRANGE = 0.9  # of the archive's variance: a kind that nobody has named is taken to be so far off
SHARPNESS = 8  # the power of the distances by which kinds share a page's chances
CENTRES = 400  # at least, that the hierarchy joins into groups
_IN_UNLIKE_UNITS = "texture", "measures"


@dataclass(frozen=True)
class Groups:
    """k-means centres, which Ward's hierarchy has joined."""

    mean: Points
    scales: Points
    limits: Points  # so that one odd measure does not make a page a group of its own
    centres: Points
    groups: Integers  # of each centre, from 0, the largest first

    @classmethod
    def of(cls, descriptors: Points, count: int, seed: int) -> "Groups":
        mean, scales, limits = descriptors.mean(axis=0), [], []
        edges = np.cumsum([*DESCRIPTOR.values()])[:-1]
        for name, spreads in zip(DESCRIPTOR, np.split(descriptors.std(axis=0), edges), strict=True):
            each = 1 / (spreads + 0.01) if name in _IN_UNLIKE_UNITS else np.ones_like(spreads)
            scales.append(
                each / max(np.linalg.norm(spreads * each), 0.05)
            )  # every part weighs alike
            limits.append(3 * (spreads + 0.01) * scales[-1])
        bare = cls(
            mean, np.concatenate(scales), np.concatenate(limits), mean[None], np.zeros(1, np.int64)
        )
        points = bare.points(descriptors)
        centres = kmeans.seed_centres(points, max(CENTRES, 2 * count), seed)
        centres = kmeans.settle(
            centres, lambda now, nth: [kmeans.tally(points[::nth], now)], len(points), 0.005
        )
        used, members = np.unique(kmeans.assign(points, centres)[0], return_inverse=True)
        tree = hierarchy(centres[used].astype(np.float64), np.bincount(members).astype(np.float64))
        groups = cut(tree, min(count, len(used)))
        ranks = np.argsort(np.argsort(-np.bincount(groups[members]), kind="stable"))
        return cls(mean, bare.scales, bare.limits, centres[used], ranks[groups])

    @cached_property
    def middles(self) -> Floats:
        sizes = np.bincount(self.groups)
        return kmeans.sum_by(self.groups, self.centres, len(sizes)) / sizes[:, None]

    def points(self, descriptors: Points) -> Points:
        return np.asarray(((descriptors - self.mean) * self.scales).clip(-self.limits, self.limits))

    def place(self, points: Points) -> Integers:
        return self.groups[kmeans.assign(points, self.centres)[0]]


def default_group_count(pages: int) -> int:
    return int(np.clip(round(math.sqrt(pages / 2)), 1, 30))


class Kinds:
    """A page is as near to a kind as to its mean and its nearest example together.

    What varies within a kind counts for less, as in discriminant analysis.
    """

    def __init__(self, points: Points, names: Texts) -> None:
        order = np.argsort(names, kind="stable")
        self.names, self._starts, kinds = np.unique(
            names[order], return_index=True, return_inverse=True
        )
        examples = points[order].astype(np.float64)
        means = kmeans.sum_by(kinds, points[order], len(self.names)) / np.bincount(kinds)[:, None]
        _, strengths, axes = np.linalg.svd(
            (examples - means[kinds]) / len(examples) ** 0.5, full_matrices=False
        )
        floor = max((strengths**2).sum() / 25, 0.02)
        self._axes, self._damping = axes, 1 - (1 + strengths**2 / floor) ** -0.5
        self._examples, self._means = self._evened(examples), self._evened(means)

    def predict(self, points: Points) -> tuple[Texts, Floats]:
        """With the confidence in the likeliest kind, which is named only if that is enough."""
        even = self._evened(points)
        nearest = np.minimum.reduceat(_squares(even, self._examples), self._starts, axis=1)
        apart = (nearest + _squares(even, self._means)) / 2
        unnamed = np.full((len(points), 1), STRANGE * len(DESCRIPTOR))
        odds = np.hstack([apart, unnamed]).clip(1e-6) ** -SHARPNESS
        chances = odds[:, :-1] / odds.sum(axis=1, keepdims=True)
        confidences = chances.max(axis=1)
        return np.where(
            confidences < LEAST_CONFIDENCE, UNSURE, self.names[chances.argmax(axis=1)]
        ), confidences

    def _evened(self, points: np.ndarray) -> Floats:
        return np.asarray(points - (points @ self._axes.T * self._damping) @ self._axes)


def _squares(a: Floats, b: Floats) -> Floats:
    return np.asarray((a * a).sum(axis=1)[:, None] - 2 * a @ b.T + (b * b).sum(axis=1))
