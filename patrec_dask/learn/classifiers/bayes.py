"""Naive Bayes over intervals and symbols, which is what Weka's Bayes network is by default."""

from typing import Any, Self

import numpy as np
from sklearn.naive_bayes import CategoricalNB

from patrec_dask.learn.classifiers.base import Streamer
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.information import cut_points
from patrec_dask.page import Integers


class DiscreteBayes(Streamer):
    """`symbols` gives the number of values of each column, or 0 where it holds numbers."""

    def __init__(self, smoothing: float = 0.5, symbols: Any = None) -> None:
        self.smoothing, self.symbols = smoothing, symbols

    def partial_fit(self, rows: Any, y: Any, classes: Any = None) -> Self:
        """The first rows fix the intervals."""
        first = not hasattr(self, "classes_")
        rows, kinds = self._examples(rows, y, classes, first)
        if first:
            self.cuts_ = [
                np.arange(count - 1) + 0.5 if count else cut_points(column, kinds)
                for column, count in zip(rows.T, self.symbols or [0] * rows.shape[1], strict=True)
            ]
            sizes = [len(cuts) + 1 for cuts in self.cuts_]
            self.counts_ = CategoricalNB(alpha=self.smoothing, min_categories=sizes)
        self.counts_.partial_fit(self._intervals(rows), kinds, np.arange(len(self.classes_)))
        return self

    def _log_odds(self, rows: Points) -> np.ndarray:
        return np.asarray(self.counts_.predict_joint_log_proba(self._intervals(rows)))

    def _intervals(self, rows: Points) -> Integers:
        return np.column_stack([*map(np.searchsorted, self.cuts_, rows.T)])
