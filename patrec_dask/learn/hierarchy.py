"""An agglomerative hierarchy over centres that stand for many glyphs each."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from patrec_dask.page import Floats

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
}


def agglomerate(centres: Floats, sizes: Floats, linkage: str = "ward") -> Floats:
    """A linkage matrix in SciPy's form, as if each centre were `size` points in one place."""
    sizes = np.array(sizes, np.float64)
    distances = cdist(centres, centres)
    if linkage == "ward":
        distances *= np.sqrt(2 * np.outer(sizes, sizes) / np.add.outer(sizes, sizes))
    np.fill_diagonal(distances, np.inf)

    merges: list[tuple[float, int, int]] = []
    chain: list[int] = []  # each is the nearest neighbour of the one before
    while len(merges) < len(sizes) - 1:
        chain = chain or [merges[-1][2] if merges else 0]
        a = chain[-1]
        b = int(distances[a].argmin())
        if len(chain) < 2 or distances[a, chain[-2]] > distances[a, b]:
            chain.append(b)
            continue
        a, b = chain.pop(), chain.pop()
        apart = float(distances[a, b])
        merges.append((apart, a, b))
        joined = LINKAGES[linkage](distances[a], distances[b], apart, sizes[a], sizes[b], sizes)
        distances[b] = distances[:, b] = joined
        distances[a] = distances[:, a] = distances[b, b] = np.inf
        sizes[b] += sizes[a]
    return _as_linkage(merges)


def _as_linkage(merges: list[tuple[float, int, int]]) -> Floats:
    """Sort merges by height, and name each side by the newest node that holds it."""
    count = len(merges) + 1
    node_of = np.arange(count)
    rows = []
    for node, (height, a, b) in enumerate(sorted(merges, key=lambda merge: merge[0]), count):
        sides = sorted((node_of[a], node_of[b]))
        members = (node_of == sides[0]) | (node_of == sides[1])
        node_of[members] = node
        rows.append((*sides, height, members.sum()))
    return np.array(rows, np.float64).reshape(-1, 4)
