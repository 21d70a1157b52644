"""Entropy, and the cutting of numbers into intervals by it, as Weka does for symbolic methods."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from patrec_dask.page import Floats, Integers

MOST_PLACES = 256  # at which a column may be cut


def entropy(counts: NDArray[np.number]) -> Floats:
    """In bits, along the last axis."""
    shares = counts / counts.sum(axis=-1, keepdims=True).clip(1e-12)
    return np.asarray(entr(shares).sum(axis=-1) / np.log(2))


def gain(table: NDArray[np.number]) -> Floats:
    """What a value tells of the class, from (..., values, classes) counts."""
    sizes = table.sum(axis=-1)
    left_over = (sizes * entropy(table)).sum(axis=-1) / sizes.sum(axis=-1)
    return np.asarray(entropy(table.sum(axis=-2)) - left_over)


def cross_table(values: Integers, classes: Integers) -> Integers:
    """(values, classes) counts."""
    shape = int(values.max()) + 1, int(classes.max()) + 1
    return np.bincount(values * shape[1] + classes, minlength=shape[0] * shape[1]).reshape(shape)


def cut_points(column: NDArray[np.floating], classes: Integers) -> Floats:
    """Fayyad and Irani's method: cut where most is gained, while that pays for describing it."""
    values = np.unique(column).astype(np.float64)
    places = (values[1:] + values[:-1]) / 2
    places = places[len(places) // MOST_PLACES // 2 :: 1 + len(places) // MOST_PLACES]
    table = cross_table(np.searchsorted(places, column), classes)
    cuts, waiting = [], [(0, len(table))]
    while waiting:
        start, stop = waiting.pop()
        if stop - start < 2:
            continue
        below = table[start:stop].cumsum(axis=0)
        sides = np.stack([below[:-1], below[-1] - below[:-1]], axis=1)
        best = int((gains := gain(sides)).argmax())
        parts = np.vstack([below[-1], sides[best]])
        kinds = np.count_nonzero(parts, axis=1)
        cost = np.log2(len(sides)) + np.log2(3.0 ** min(kinds[0], 600) - 2)
        if gains[best] * parts[0].sum() > cost - (1, -1, -1) @ (kinds * entropy(parts)) + 1e-9:
            cuts.append(places[start + best])
            waiting += [(start, start + best + 1), (start + best + 1, stop)]
    return np.sort(cuts)
