"""The steps of preparation that scikit-learn lacks, as its transformers."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.preparation.filters import FILTERS
from patrec_dask.learn.preparation.wrappers import WRAPPERS
from patrec_dask.page import Mask

_FLOATS = [np.float64, np.float32]


class Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps `count` features, or half, by any filter or wrapper."""

    def __init__(self, method: str = "gain-ratio", count: int | None = None) -> None:
        self.method, self.count = method, count

    def fit(self, rows: Any, y: Any) -> Self:
        rows, y = validate_data(self, rows, y, dtype=np.float32, ensure_min_samples=4)
        classes, width = np.unique(y, return_inverse=True)[1], rows.shape[1]
        count = self.count or max(1, width // 2)
        if count >= width:
            self.support_ = np.ones(width, bool)
        elif self.method in WRAPPERS:
            self.support_ = WRAPPERS[self.method](rows, classes, count)
        else:
            ranking = np.argsort(-FILTERS[self.method](rows, classes), kind="stable")
            self.support_ = np.isin(np.arange(width), ranking[:count])
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_


class FamilyScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Gives each family the same total variance, and the columns a mean variance of 1.

    Scaling each column would blow up those that are noise. With no `families`, which name the
    family of each column, all are one.
    """

    def __init__(self, families: Any = None) -> None:
        self.families = families

    def fit(self, rows: Any, y: None = None) -> Self:
        rows = validate_data(self, rows, dtype=_FLOATS)
        names = np.zeros(rows.shape[1]) if self.families is None else self.families
        family = np.unique(names, return_inverse=True)[1]
        totals = np.bincount(family, rows.var(axis=0, dtype=np.float64))
        self.mean_ = rows.mean(axis=0, dtype=np.float64)
        self.scale_ = np.sqrt(len(family) / len(totals) / np.where(totals, totals, 1))[family]
        return self

    def transform(self, rows: Any) -> Points:
        check_is_fitted(self)
        rows = validate_data(self, rows, dtype=_FLOATS, reset=False)
        return np.asarray((rows - self.mean_.astype(rows.dtype)) * self.scale_.astype(rows.dtype))


class Products(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Adds the product of each pair of the first few features, which are standardised for it."""

    def __init__(self, count: int = 30) -> None:
        self.count = count

    def fit(self, rows: Any, y: None = None) -> Self:
        first = validate_data(self, rows, dtype=_FLOATS)[:, : self.count]
        self.mean_, self.spread_ = first.mean(axis=0), first.std(axis=0).clip(1e-9)
        return self

    def transform(self, rows: Any) -> Points:
        check_is_fitted(self)
        rows = validate_data(self, rows, dtype=_FLOATS, reset=False)
        first = ((rows[:, : self.count] - self.mean_) / self.spread_).astype(rows.dtype)
        a, b = np.triu_indices(first.shape[1])
        return np.hstack([rows, first[:, a] * first[:, b] / 2])
