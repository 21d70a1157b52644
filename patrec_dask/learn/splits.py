"""Ways to part rows that keep the shares of the classes. All give row numbers in rising order."""

from typing import NamedTuple

import numpy as np

from patrec_dask.page import Floats, Integers


class Split(NamedTuple):
    train: Integers
    test: Integers


def sample(classes: np.ndarray, most: int, seed: int) -> Integers:
    """About `most` rows, but at least three of each class that has so many."""
    ranks, sizes = _ranks(classes, seed)
    return np.flatnonzero(ranks < np.maximum(sizes * most / len(classes), 3))


def by_share(classes: np.ndarray, share: float, seed: int) -> Split:
    """A class of one row is trained on; any other has a row on each side."""
    ranks, sizes = _ranks(classes, seed)
    is_train = ranks < np.maximum(np.minimum(np.round(share * sizes), sizes - 1), 1)
    return Split(np.flatnonzero(is_train), np.flatnonzero(~is_train))


def folds(classes: np.ndarray, count: int, seed: int) -> list[Split]:
    fold = _dealt(classes, count, seed)
    return [Split(np.flatnonzero(fold != n), np.flatnonzero(fold == n)) for n in range(count)]


def blocks(classes: np.ndarray, count: int, seed: int) -> list[Integers]:
    """Each holds every class: one too rare to go round is in all of them."""
    block, is_rare = _dealt(classes, count, seed), _ranks(classes, seed)[1] < count
    return [np.flatnonzero((block == n) | is_rare) for n in range(count)]


def first_unless_beaten(errors: Floats) -> int:
    """Of candidates in order of likelihood: the best, if it beats the first by more than luck."""
    best = int(np.argmin(errors))
    return best if errors[best] < errors[0] - 0.7 * np.sqrt(errors[0]) else 0


def _ranks(classes: np.ndarray, seed: int) -> tuple[Integers, Integers]:
    """Each row's place in a shuffle of its class, and the size of that class."""
    _, kinds, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    places = np.argsort(np.lexsort((np.random.default_rng(seed).random(len(kinds)), kinds)))
    return places - (sizes.cumsum() - sizes)[kinds], sizes[kinds]


def _dealt(classes: np.ndarray, count: int, seed: int) -> Integers:
    return np.argsort(np.lexsort((_ranks(classes, seed)[0], classes))) % count
