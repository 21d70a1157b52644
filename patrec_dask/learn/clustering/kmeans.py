"""k-means and fuzzy c-means in parts: each block is summed alone, and the sums are merged."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from patrec_dask.page import Floats, Integers

Points = NDArray[np.float32]
FEWEST_A_CENTRE, ROUGH = 40, 0.004  # for the first steps: their rows, and the gain that ends them
OVERSHOOT, MOST_STEPS = 0.8, 300
_TILE, _TILE_VALUES = 512, 2**18  # rows, or distances, that fit in the cache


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
    height = min(_TILE_VALUES // len(centres), 2 * _TILE, len(points)) + 1
    tile, room = (np.ones((height, width), np.float32) for width in weights.shape)
    places = np.arange(height)
    for start in range(0, len(points), height):
        rows = slice(start, start + height)
        size = len(labels[rows])
        tile[:size, :-1] = points[rows]
        scores = np.matmul(tile[:size], weights, out=room[:size])
        scores.argmax(axis=1, out=labels[rows])
        closeness[rows] = scores[places[:size], labels[rows]]
    return labels, np.maximum(np.einsum("ij,ij->i", points, points) - 2 * closeness, 0)


def sum_by(labels: Integers, points: Points, count: int, weights: Points | None = None) -> Floats:
    from scipy.sparse import csc_array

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
    farthest = points[
        np.argpartition(-distances, min(8, len(points) - 1))[:8] if len(points) else []
    ]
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
    centres: Points, tallies_of: Callable[[Points, int], Sequence[Tally]], rows: int, gain: float
) -> Points:
    """Lloyd's method, until a step gains no more than the share `gain` of the inertia.

    With many rows, the first steps need no precision: they are taken on every 27th row, then every
    ninth, and so on, and `tallies_of` is given that stride. And each overshoots, as the next
    would mostly go on the same way.
    """
    thinnings = int(math.log(max(1, rows / (FEWEST_A_CENTRE * len(centres))), 3))
    for stride in (3**n for n in range(thinnings, -1, -1)):
        for step in range(MOST_STEPS):
            tallies = tallies_of(centres, stride)
            last, (centres, inertia) = centres, move_centres(centres, tallies)
            counts, move = np.sum([own.counts for own in tallies], axis=0), centres - last
            # What the move itself gains. The new assignment will gain about as much again.
            gained = counts @ (move**2).sum(axis=1)
            if 2 * gained <= (gain if stride == 1 else max(gain, ROUGH)) * inertia:
                break
            if thinnings and step:
                centres += OVERSHOOT * move * (counts > 0)[:, None]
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
