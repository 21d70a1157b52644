"""Hierarchies over centres that stand for many glyphs each, from the bottom up or the top down."""

from collections.abc import Callable

import numpy as np

from patrec_dask.page import Floats, Integers

# From the distances of every cluster to a and to b, the distance between those two, their
# sizes and everyone's sizes: the distances to their union (Lance and Williams).
Linkage = Callable[[Floats, Floats, float, float, float, Floats], Floats]

LINKAGES: dict[str, Linkage] = {
    "ward": lambda to_a, to_b, apart, a, b, sizes: np.sqrt(
        np.abs((sizes + a) * to_a**2 + (sizes + b) * to_b**2 - sizes * apart**2) / (sizes + a + b)
    ),
    "average": lambda to_a, to_b, _, a, b, __: (a * to_a + b * to_b) / (a + b),
    "complete": lambda to_a, to_b, *_: np.maximum(to_a, to_b),
    "single": lambda to_a, to_b, *_: np.minimum(to_a, to_b),
    "centroid": lambda to_a, to_b, apart, a, b, _: np.sqrt(
        np.abs((a * to_a**2 + b * to_b**2) / (a + b) - a * b * (apart / (a + b)) ** 2)
    ),
}


def hierarchy(centres: Floats, sizes: Floats, linkage: str = "ward", power: float = 2) -> Floats:
    """A linkage matrix in SciPy's form, as if each centre were `size` points in one place."""
    from scipy.spatial.distance import cdist

    sizes = np.array(sizes, np.float64)
    distances = cdist(centres, centres, "minkowski", p=power)
    if linkage == "divisive":
        return _as_linkage(_splits(distances, sizes)[::-1])
    if linkage == "ward":
        distances *= np.sqrt(2 * np.outer(sizes, sizes) / np.add.outer(sizes, sizes))
    return _as_linkage(_merges(distances, sizes, LINKAGES[linkage]))


def cut(tree: Floats, count: int) -> Integers:
    """The cluster of each leaf, with the last `count` - 1 merges undone."""
    leaves = len(tree) + 1
    roots = np.arange(2 * leaves - 1)
    for merge in reversed(range(leaves - count)):
        roots[tree[merge, :2].astype(np.intp)] = roots[leaves + merge]
    return np.unique(roots[:leaves], return_inverse=True)[1]


def _merges(distances: Floats, sizes: Floats, linkage: Linkage) -> list[tuple[float, int, int]]:
    np.fill_diagonal(distances, np.inf)
    everyone, merges = np.arange(len(sizes)), []
    nearest = distances.argmin(axis=1)
    least = distances[everyone, nearest]
    for _ in everyone[1:]:
        a = int(least.argmin())
        b, apart = int(nearest[a]), float(least[a])
        merges.append((apart, a, b))
        joined = linkage(distances[a], distances[b], apart, sizes[a], sizes[b], sizes)
        joined[[a, b]] = np.inf
        distances[b] = distances[:, b] = joined
        distances[a] = distances[:, a] = least[a] = np.inf
        sizes[b] += sizes[a]
        # Only those who lost their nearest neighbour need look at everyone again.
        is_nearer = joined <= least
        stale = np.flatnonzero(~is_nearer & ((nearest == a) | (nearest == b)))
        nearest[is_nearer], least[is_nearer] = b, joined[is_nearer]
        nearest[stale], least[stale] = distances[stale].argmin(axis=1), distances[stale].min(axis=1)
    return merges


def _splits(distances: Floats, sizes: Floats) -> list[tuple[float, int, int]]:
    """Kaufman and Rousseeuw's DIANA: each split is at the height of its cluster's diameter."""
    splits, waiting = [], [np.arange(len(sizes))]
    while waiting:
        if len(members := waiting.pop()) < 2:
            continue
        own, weights = distances[np.ix_(members, members)], sizes[members]
        has_left = np.zeros(len(members), bool)
        to_stayers, to_leavers = own @ weights, np.zeros(len(members))
        for moved in range(len(members) - 1):
            staying, gone = weights[~has_left].sum(), weights[has_left].sum()
            urge = to_stayers / (staying - weights).clip(1e-12) - to_leavers / max(gone, 1e-12)
            leaver = int(np.where(has_left, -np.inf, urge).argmax())
            if moved and urge[leaver] <= 0:
                break
            has_left[leaver] = True
            to_stayers -= own[leaver] * weights[leaver]
            to_leavers += own[leaver] * weights[leaver]
        waiting += [members[has_left], members[~has_left]]
        splits.append((float(own.max()), int(waiting[-2][0]), int(waiting[-1][0])))
    return sorted(splits, key=lambda split: -split[0])


def _as_linkage(merges: list[tuple[float, int, int]]) -> Floats:
    """Name each side of each merge by the newest node that holds it."""
    count = len(merges) + 1
    node_of = np.arange(count)
    rows = []
    for node, (height, a, b) in enumerate(merges, count):
        sides = sorted((node_of[a], node_of[b]))
        members = (node_of == sides[0]) | (node_of == sides[1])
        node_of[members] = node
        rows.append((*sides, height, members.sum()))
    return np.array(rows, np.float64).reshape(-1, 4)
