"""Quinlan's decision trees: ID3, and C4.5 as Weka's J48 grows and prunes it.

scikit-learn's trees have neither the gain ratio, nor a branch for each symbol, nor this pruning.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numba
import numpy as np
from scipy.special import betaincinv

from patrec_dask.learn.classifiers.base import Scorer
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.information import cross_table, entropy, gain
from patrec_dask.learn.preparation import Column
from patrec_dask.page import Floats, Integers

CONFIDENCE = 0.25  # of the pruning, as in Weka
LEAF = -1


class _Split(NamedTuple):
    feature: int
    threshold: float  # NaN for a branch to each symbol
    branches: int


class Tree(Scorer):
    """ID3 splits by information gain until it can no more. With `is_pruned`, it is J48: it splits
    by gain ratio, leaves two rows in a branch, and drops the splits that are unlikely to hold.

    `symbols` gives the number of values of each column, or 0 where it holds numbers.
    """

    def __init__(self, is_pruned: bool = False, symbols: Any = None) -> None:
        self.is_pruned, self.symbols = is_pruned, symbols

    def fit(self, rows: Any, y: Any) -> Self:
        """Nodes are numbered breadth first, so the children of each lie side by side."""
        rows, kinds = self._examples(rows, y)
        members, splits, counts = [np.arange(len(rows))], [], []
        for own in members:
            counts.append(np.bincount(kinds[own], minlength=len(self.classes_)))
            split = self._best_split(rows[own], kinds[own]) if counts[-1].max() < len(own) else None
            splits.append(split or _Split(LEAF, np.nan, 0))
            if split:
                ways = _ways(rows[own, split.feature], split.threshold)
                members += [own[ways == way] for way in range(split.branches)]
        self.features_, self.thresholds_, self.branches_ = map(np.array, zip(*splits, strict=True))
        self.children_, self.counts_ = (
            1 + self.branches_.cumsum() - self.branches_,
            np.array(counts),
        )
        if self.is_pruned:
            self._prune()
        return self

    def rules(self, columns: Sequence[Column], names: np.ndarray) -> Iterator[str]:
        """A line for each leaf, with its training rows and how many of them it gets wrong."""
        waiting: list[tuple[int, list[str]]] = [(0, [])]
        while waiting:
            node, tests = waiting.pop()
            counts, threshold = self.counts_[node], self.thresholds_[node]
            if self.features_[node] != LEAF:
                name, _, symbols = columns[self.features_[node]]
                ways = [f"= {s}" for s in symbols] or [f"<= {threshold:.4g}", f"> {threshold:.4g}"]
                branches = enumerate(ways, self.children_[node])
                waiting += [(child, [*tests, f"{name} {way}"]) for child, way in branches][::-1]
            elif rows := counts.sum():
                verdict = f"{names[self.classes_[counts.argmax()]]} ({rows}/{rows - counts.max()})"
                yield f"if {' and '.join(tests)}: {verdict}" if tests else f"always: {verdict}"

    def _log_odds(self, rows: Points) -> np.ndarray:
        nodes, going = np.zeros(len(rows), np.intp), np.arange(len(rows))
        while len(going := going[self.features_[nodes[going]] != LEAF]):
            here = nodes[going]
            ways = _ways(rows[going, self.features_[here]], self.thresholds_[here])
            ahead = self.children_[here] + ways.clip(0, self.branches_[here] - 1)
            is_trodden = self.counts_[ahead].any(axis=1)  # else the node's own majority stands
            going = going[is_trodden]
            nodes[going] = ahead[is_trodden]
        return np.asarray(np.log(self.counts_[nodes] + 0.5 / len(self.classes_)))

    def _best_split(self, rows: Points, kinds: Integers) -> _Split | None:
        symbols = np.array(self.symbols or [0] * rows.shape[1])
        least = int(np.clip(0.1 * len(rows) / len(self.classes_), 2, 25)) if self.is_pruned else 1
        columns = np.ascontiguousarray(rows.T)
        gains, thresholds, below, choices = _best_cuts(columns, columns.argsort(), kinds, least)
        spreads = entropy(np.column_stack([below, len(rows) - below]))
        if self.is_pruned:  # a column with many places to cut would otherwise win by luck
            gains -= np.log2(choices.clip(1)) / len(rows)
        for feature in np.flatnonzero(symbols):
            table = cross_table(columns[feature].astype(np.int64), kinds)
            is_fair = (table.sum(axis=1) >= 1 + self.is_pruned).sum() >= 2
            gains[feature], thresholds[feature] = gain(table) if is_fair else -1, np.nan
            spreads[feature] = entropy(table.sum(axis=1))
        if not (is_useful := gains > (1e-9 if self.is_pruned else -1e-9)).any():
            return None
        if self.is_pruned:
            gains = np.where(
                gains >= gains[is_useful].mean() - 1e-3, gains / spreads.clip(1e-9), -1
            )
        best = int(np.where(is_useful, gains, -1).argmax())
        return _Split(best, thresholds[best], symbols[best] or 2)

    def _prune(self) -> None:
        """From the leaves up, by the most errors that the binomial distribution makes likely."""
        rows, right = self.counts_.sum(axis=1), self.counts_.max(axis=1)
        errors = rows * betaincinv(rows - right + 1, right.clip(1), 1 - CONFIDENCE)
        for node in np.flatnonzero(self.features_ != LEAF)[::-1]:
            below = errors[self.children_[node] :][: self.branches_[node]].sum()
            if errors[node] <= below + 0.1:
                self.features_[node] = LEAF
            else:
                errors[node] = below


def _ways(values: Points, thresholds: Any) -> Integers:
    return np.where(np.isnan(thresholds), values, values > np.float64(thresholds)).astype(np.int64)


@numba.njit(cache=True, nogil=True)
def _best_cuts(columns: Points, orders: Integers, kinds: Integers, least: int) -> Floats:
    """For each column: the gain of its best cut, or -1; the cut; the rows below; the cuts tried."""
    count, totals = len(kinds), np.bincount(kinds)
    weighed = np.arange(count + 1) * np.log2(np.maximum(np.arange(count + 1), 1))  # n log n
    unsplit = weighed[totals].sum()
    found = np.zeros((4, len(columns)))
    found[0] = -1
    for feature in range(len(columns)):
        values, order = columns[feature], orders[feature]
        passed, order_within = np.zeros_like(totals), unsplit
        for below in range(1, count - least + 1):
            kind = kinds[order[below - 1]]
            left, right = passed[kind], totals[kind] - passed[kind]
            order_within += weighed[left + 1] - weighed[left] + weighed[right - 1] - weighed[right]
            passed[kind] += 1
            low, high = float(values[order[below - 1]]), float(values[order[below]])
            if below >= least and low < high:
                found[3, feature] += 1
                sides = weighed[below] + weighed[count - below] - order_within
                won = (weighed[count] - unsplit - sides) / count
                if won > found[0, feature] + 1e-12:
                    found[:3, feature] = won, (np.float64(low) + high) / 2, float(below)
    return found
