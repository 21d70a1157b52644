"""What a family of features is, and the few tools that most of them share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from patrec_dask.page import PICTURE, Grey, Mask

Values = NDArray[np.float32]
BATCH = 128  # glyphs whose working arrays fit in the cache


@dataclass(frozen=True)
class Family:
    """A function from (n, 32, 32) pictures, ink 255 on 0, to a row of values for each."""

    measure: Callable[[Grey], NDArray[np.floating]]
    columns: list[str]
    lowest: float = 0  # the values lie between this and 1

    def __call__(self, pictures: Grey) -> Values:
        values = np.empty((len(pictures), len(self.columns)), np.float32)
        for start in range(0, len(pictures), BATCH):
            batch = np.ascontiguousarray(pictures[start : start + BATCH])
            values[start : start + BATCH] = self.measure(batch).reshape(len(batch), -1)
        return values

    def in_bytes(self, pictures: Grey) -> Grey:
        """As the store keeps them."""
        step = 255 / (1 - self.lowest)
        return (self(pictures) * step + (0.5 - self.lowest * step)).clip(0, 255).astype(np.uint8)


def family(
    columns: list[str], lowest: float = 0
) -> Callable[[Callable[[Grey], NDArray[np.floating]]], Family]:
    return lambda measure: Family(measure, columns, lowest)


def union(*families: Family) -> Family:
    return Family(
        lambda pictures: np.hstack([each(pictures) for each in families]),
        [column for each in families for column in each.columns],
        min(each.lowest for each in families),
    )


def named(*parts: str | int | Iterable[object]) -> list[str]:
    """Every combination, the last part changing fastest: `named("zone", 2)` is zone-0, zone-1."""
    choices = ([p] if isinstance(p, str) else range(p) if isinstance(p, int) else p for p in parts)
    return ["-".join(map(str, combination)) for combination in product(*choices)]


def binary(pictures: Grey) -> Mask:
    return pictures > 127


def stacked(pictures: Grey) -> Grey:
    """All the pictures as one tall image, each in a clear border, for one call of a filter."""
    count, height, width = pictures.shape
    tall = np.zeros((count, height + 2, width + 2), pictures.dtype)
    tall[:, 1:-1, 1:-1] = pictures
    return tall.reshape(-1, width + 2)


def unstacked(tall: np.ndarray) -> np.ndarray:
    return tall.reshape(-1, PICTURE + 2, PICTURE + 2)[:, 1:-1, 1:-1]


@cache
def bands(count: int) -> Values:
    """(32, count) weights that average a row over even bands, which may share a pixel."""
    fine = np.repeat(np.eye(count, dtype=np.float32), PICTURE, axis=0)
    return np.asarray(fine.reshape(PICTURE, count, count).sum(axis=1) / PICTURE, np.float32)


def pooled(planes: np.ndarray, weights: Values) -> Values:
    """(..., 32, 32) planes, weighed down to zones both ways."""
    across = planes.astype(np.float32, copy=False).reshape(-1, PICTURE) @ weights
    return np.asarray(weights.T @ across.reshape(*planes.shape[:-1], -1))
