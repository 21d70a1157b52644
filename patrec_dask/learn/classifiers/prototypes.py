"""Classifiers that keep a mean for each class, or several."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from patrec_dask.learn.classifiers.base import Streamer
from patrec_dask.learn.clustering.estimators import Means
from patrec_dask.learn.clustering.kmeans import Points, assign, sum_by
from patrec_dask.learn.mixture import Part, fit_part, merge_parts


class MinimumDistance(Streamer):
    """The class with the nearest mean. Unlike scikit-learn's NearestCentroid, it can stream."""

    def partial_fit(self, rows: Any, y: Any, classes: Any = None) -> Self:
        first = not hasattr(self, "classes_")
        rows, kinds = self._examples(rows, y, classes, first)
        count = len(self.classes_)
        if first:
            self.sums_, self.counts_ = np.zeros((count, rows.shape[1])), np.zeros(count)
            self.squares_ = 0.0
        self.sums_ += sum_by(kinds, rows, count)
        self.counts_ += np.bincount(kinds, minlength=count)
        self.squares_ += float(np.square(rows).sum(dtype=np.float64))
        return self

    def _log_odds(self, rows: Points) -> np.ndarray:
        means = self.sums_ / self.counts_.clip(1)[:, None]
        norms = np.where(self.counts_ > 0, (means**2).sum(axis=1), np.inf)
        spread = (self.squares_ - np.vdot(means, self.sums_)) / self.counts_.sum()
        # Features are far from independent: they count as the root of their number.
        return np.asarray((rows @ means.T - norms / 2) * rows.shape[1] ** 0.5 / max(spread, 1e-9))


class Mixtures(Streamer):
    """The classifier that a run uses by default: a Gaussian for each class within each cluster."""

    def __init__(self, clusters_a_class: int = 20, random_state: int = 0) -> None:
        self.clusters_a_class, self.random_state = clusters_a_class, random_state

    def partial_fit(self, rows: Any, y: Any, classes: Any = None) -> Self:
        """The first rows fix the clusters."""
        first = not hasattr(self, "classes_")
        rows, kinds = self._examples(rows, y, classes, first)
        if first:
            count = min(self.clusters_a_class * len(self.classes_), 1 + len(rows) // 4, 1000)
            means = Means(count, tol=0.005, random_state=self.random_state).fit(rows)
            self.centres_ = means.cluster_centers_
            self.parts_: Sequence[Part] = []
        clusters = assign(rows, self.centres_)[0]
        self.parts_ = [*self.parts_, fit_part(rows, clusters, kinds.astype(str))]
        self.mixture_ = merge_parts(self.parts_)
        return self

    def _log_odds(self, rows: Points) -> np.ndarray:
        logs = np.full((len(rows), len(self.classes_)), -np.inf)
        logs[:, self.mixture_.classes.astype(int)] = np.log(
            self.mixture_.predict_proba(rows.astype(np.float64))
        )
        return logs
