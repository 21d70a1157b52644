"""What our own classifiers share, as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.page import Floats, Integers

_TILE = 1024  # rows that are scored at once


class Scorer(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that gives each class the logarithm of its odds."""

    def predict_proba(self, rows: Any) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, rows, dtype=np.float32, reset=False)
        scores = [self._log_odds(rows[n : n + _TILE]) for n in range(0, len(rows), _TILE)]
        return np.asarray(softmax(np.concatenate(scores, dtype=np.float64), axis=1))

    def predict(self, rows: Any) -> np.ndarray:
        best = self.predict_proba(rows).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _log_odds(self, rows: Points) -> np.ndarray:
        raise NotImplementedError

    def _examples(
        self, rows: Any, y: Any, classes: Any = None, first: bool = True
    ) -> tuple[Points, Integers]:
        """The rows, checked, and the place of each one's class in `classes_`."""
        rows, y = validate_data(self, rows, y, dtype=np.float32, reset=first)
        check_classification_targets(y)
        if first:
            self.classes_ = np.unique(y if classes is None else classes)
        return rows, np.searchsorted(self.classes_, y)


class Streamer(Scorer):
    """One that learns by `partial_fit`, for which the first call is that with no `classes_` yet."""

    def fit(self, rows: Any, y: Any) -> Self:
        if hasattr(self, "classes_"):
            del self.classes_
        self.partial_fit(rows, y)
        return self
