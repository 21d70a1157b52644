"""The glyph classifier: a Gaussian for each name within each cluster, with one covariance.

This is mixture discriminant analysis with the clusters as its mixtures. All it needs of the
glyphs is sums, so each worker fits its own block and the parts add up exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patrec_dask.learn.clustering.kmeans import Points, sum_by
from patrec_dask.learn.naming import Texts
from patrec_dask.page import Floats, Integers

SHRINKAGE = 0.1
# The features are far from independent Gaussians, so raw odds would be much too sure.
TEMPERATURE = 5


@dataclass(frozen=True)
class Part:
    """Sums over some glyphs, with a row for each pair of name and cluster."""

    names: Texts
    clusters: Integers
    counts: Floats
    sums: Floats
    scatter: Floats


@dataclass(frozen=True)
class Mixture:
    """A row, or a column of `weights`, for each prototype, sorted by name."""

    names: Texts
    clusters: Integers
    weights: Points
    biases: Points

    @cached_property
    def _starts(self) -> tuple[Texts, Integers]:
        return np.unique(self.names, return_index=True)

    @property
    def classes(self) -> Texts:
        return self._starts[0]

    def predict_proba(self, points: Points | Floats) -> Points:
        """(glyphs, classes)"""
        if not len(self.names):
            return np.zeros((len(points), 0), np.float32)
        scores = points @ self.weights + self.biases
        scores -= scores.max(axis=1, keepdims=True)
        odds = np.add.reduceat(np.exp(np.maximum(scores, -40)), self._starts[1], axis=1)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def predict(self, points: Points) -> Texts:
        if not len(self.names):
            return np.full(len(points), "")
        return np.asarray(self.classes[self.predict_proba(points).argmax(axis=1)])


def fit_part(points: Points, clusters: Integers, names: Texts) -> Part:
    names, clusters, pair = _pairs(names, clusters)
    counts, exact = np.bincount(pair).astype(np.float64), points.astype(np.float64)
    return Part(names, clusters, counts, sum_by(pair, points, len(names)), exact.T @ exact)


def merge_parts(parts: Sequence[Part]) -> Mixture:
    names, clusters, pair = _pairs(
        *(np.concatenate([getattr(p, c) for p in parts]) for c in ("names", "clusters"))
    )
    counts = np.bincount(pair, np.concatenate([part.counts for part in parts]), len(names))
    means = np.zeros((len(names), len(parts[0].scatter)))
    np.add.at(means, pair, np.concatenate([part.sums for part in parts]))
    means /= counts[:, None]

    within = (sum(part.scatter for part in parts) - (means.T * counts) @ means) / max(
        counts.sum(), 1
    )
    typical = max(np.trace(within) / len(within), 1e-4)
    covariance = (1 - SHRINKAGE) * within + SHRINKAGE * typical * np.eye(len(within))
    weights = np.linalg.solve(covariance, means.T) / TEMPERATURE
    biases = 0.5 * np.log(counts) - 0.5 * (means * weights.T).sum(axis=1)
    return Mixture(names, clusters, weights.astype(np.float32), biases.astype(np.float32))


def _pairs(names: Texts, clusters: Integers) -> tuple[Texts, Integers, Integers]:
    """The distinct pairs, sorted by name, and which of them each row is."""
    vocabulary, words = np.unique(names, return_inverse=True)
    span = int(clusters.max(initial=0)) + 1
    keys, pair = np.unique(words * span + clusters, return_inverse=True)
    return vocabulary[keys // span], keys % span, pair
