"""k-means and fuzzy c-means in parts: each block is summed alone, and the sums are merged."""

import math
from collections.abc import Callable, Sequence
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


def assign(points: Points, centres: Points, power: float = 2) -> tuple[Integers, Points]:
    """The nearest centre of each point, and the squared distance to it. `power` is Minkowski's."""
    if power != 2 and len(points):
        from sklearn.metrics import pairwise_distances_argmin_min as nearest

        found, apart = nearest(points, centres, metric="minkowski", metric_kwargs={"p": power})
        return found, (apart**2).astype(np.float32)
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


def memberships(
    points: Points, centres: Points, power: float, fuzziness: float
) -> tuple[Points, Points]:
    """(points, centres): each point's share in each cluster, and its squared distance to it."""
    if power == 2:
        squares = (
            (points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)
        )
    else:
        from scipy.spatial.distance import cdist

        squares = cdist(points, centres, "minkowski", p=power).astype(np.float32) ** 2
    squares = squares.clip(1e-12)
    # The floor keeps the products below clear of denormal numbers, which are very slow.
    logs = np.log(squares.min(axis=1, keepdims=True) / squares) / (fuzziness - 1)
    shares = np.exp(logs.clip(-15))
    return shares / shares.sum(axis=1, keepdims=True), squares


def tally(
    points: Points,
    centres: Points,
    weights: Points | None = None,
    power: float = 2,
    fuzziness: float = 1,
) -> Tally:
    """With a `fuzziness` above 1, each point counts for every centre in part."""
    if fuzziness > 1:
        return _fuzzy_tally(points, centres, weights, power, fuzziness)
    labels, distances = assign(points, centres, power)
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


def settle(
    centres: Points, tallies_of: Callable[[Points], Sequence[Tally]], gain: float, most_steps: int
) -> Points:
    """Lloyd's method, until a step lowers the inertia by no more than the share `gain`."""
    last_inertia = math.inf
    for _ in range(most_steps):
        centres, inertia = move_centres(centres, tallies_of(centres))
        if inertia >= (1 - gain) * last_inertia:
            break
        last_inertia = inertia
    return centres


def _fuzzy_tally(
    points: Points, centres: Points, weights: Points | None, power: float, fuzziness: float
) -> Tally:
    sums, counts, inertia = np.zeros(centres.shape), np.zeros(len(centres)), 0.0
    for rows in (slice(start, start + _TILE) for start in range(0, len(points), _TILE)):
        shares, squares = memberships(points[rows], centres, power, fuzziness)
        pulls = shares**fuzziness * (1 if weights is None else weights[rows, None])
        sums += pulls.T @ points[rows]
        counts += pulls.sum(axis=0)
        inertia += float(np.vdot(pulls, squares))
    return Tally(sums, counts, inertia, points[:0])
