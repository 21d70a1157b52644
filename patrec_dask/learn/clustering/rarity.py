"""Weigh each glyph by how rare its shape is.

Plain k-means spends most of its clusters on the commonest letters, and leaves figures and
accented letters to share a few. Those shared clusters are what naming cannot put right.
"""

from dataclasses import dataclass

import numpy as np

from patrec_dask.learn.clustering.kmeans import Points, assign, seed_centres

REACH = 2  # squared distances within a cell, over which a neighbour still counts


@dataclass(frozen=True)
class Rarity:
    cells: Points
    weights: Points

    @classmethod
    def of(cls, points: Points, count: int, seed: int) -> "Rarity":
        cells = seed_centres(points, count, seed)
        members, distances = assign(points, cells)
        norms = (cells**2).sum(axis=1)
        apart = (norms[:, None] + norms - 2 * cells @ cells.T).clip(0)
        crowding = np.exp(-apart / max(REACH * float(np.median(distances)), 1e-6)) @ np.bincount(
            members, None, len(cells)
        )
        return cls(cells, (1 / crowding.clip(1)).astype(np.float32))

    def __call__(self, points: Points) -> Points:
        return self.weights[assign(points, self.cells)[0]]
