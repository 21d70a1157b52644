"""k-means in parts: each block of points is summed alone, and the sums are merged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from patrec_dask.page import Floats, Integers

Points = NDArray[np.float32]
_TILE = 512  # rows whose distances fit in the cache


@dataclass(frozen=True)
class Tally:
    """What a block of points says of each centre."""

    sums: Floats
    counts: Floats
    inertia: float
    farthest: Points  # the worst served points, from which empty clusters start again


def seed_centres(points: Points, count: int, seed: int) -> Points:
    """Greedy k-means++. Gives fewer centres if there are not so many distinct points."""
    random = np.random.default_rng(seed)
    columns = np.ascontiguousarray(points.T)
    norms = np.einsum("ij,ij->i", points, points)
    chosen = [int(random.integers(len(points)))]
    distances = ((points - points[chosen[0]]) ** 2).sum(axis=1)
    rounding = 1e-5 * float(norms.mean())
    while len(chosen) < count and distances.max() > rounding:
        ladder = np.cumsum(distances, dtype=np.float64)
        trials = np.searchsorted(ladder, random.random(4) * ladder[-1])
        theirs = -2 * points[trials] @ columns + norms + norms[trials, None]
        theirs = np.minimum(theirs, distances, out=theirs)
        best = int(theirs.sum(axis=1).argmin())
        chosen.append(int(trials[best]))
        distances = np.where(theirs[best] > rounding, theirs[best], 0)
    return points[chosen]


def assign(points: Points, centres: Points) -> tuple[Integers, Points]:
    """The nearest centre of each point, and the squared distance to it."""
    weights = np.vstack([centres.T, -0.5 * np.einsum("ij,ij->i", centres, centres)])
    labels, closeness = np.zeros(len(points), np.int64), np.zeros(len(points), np.float32)
    tile = np.ones((_TILE, len(weights)), np.float32)
    for start in range(0, len(points), _TILE):
        rows = slice(start, start + _TILE)
        size = len(labels[rows])
        tile[:size, :-1] = points[rows]
        scores = tile[:size] @ weights
        labels[rows] = scores.argmax(axis=1)
        closeness[rows] = scores[np.arange(size), labels[rows]]
    return labels, np.maximum(np.einsum("ij,ij->i", points, points) - 2 * closeness, 0)


def sum_by(labels: Integers, points: Points, count: int, weights: Points | None = None) -> Floats:
    weights = np.ones(len(labels), np.float32) if weights is None else weights
    members = csc_array((weights, labels, np.arange(len(labels) + 1)), (count, len(labels)))
    return np.asarray(members @ points, np.float64)


def tally(points: Points, centres: Points, weights: Points | None = None) -> Tally:
    labels, distances = assign(points, centres)
    inertia = float(distances.sum() if weights is None else distances @ weights)
    farthest = points[np.argsort(-distances, kind="stable")[:8]]
    sums = sum_by(labels, points, len(centres), weights)
    return Tally(
        sums, np.bincount(labels, weights, len(centres)).astype(np.float64), inertia, farthest
    )


def move_centres(centres: Points, tallies: Sequence[Tally]) -> tuple[Points, float]:
    """One step of Lloyd's method: the new centres, and the inertia of the old."""
    counts = np.sum([t.counts for t in tallies], axis=0)[:, None]
    means = np.sum([t.sums for t in tallies], axis=0) / counts.clip(1e-12)
    moved = np.where(counts > 0, means, centres).astype(np.float32)
    spare = np.concatenate([t.farthest for t in tallies])
    empty = np.flatnonzero(counts == 0)[: len(spare)]
    moved[empty] = spare[: len(empty)]
    return moved, sum(t.inertia for t in tallies)
