"""A support vector machine with a Gaussian kernel."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.svm import SVC

from patrec_dask.learn.classifiers.base import Scorer
from patrec_dask.learn.clustering.kmeans import Points

STEEPNESS = 4  # of the curve from a margin to the chance that a class wins its pair


class SupportVectors(Scorer):
    """Trained by LIBSVM. It predicts by matrix products, which is many times quicker.

    `sharpness` multiplies the kernel's usual gamma, which is one over the total variance.
    """

    def __init__(
        self, cost: float = 10, sharpness: float = 1, variance: float | None = None
    ) -> None:
        self.cost, self.sharpness, self.variance = cost, sharpness, variance

    def fit(self, rows: Any, y: Any) -> Self:
        rows, kinds = self._examples(rows, y)
        self.gamma_ = self.sharpness / (self.variance or float(rows.var(axis=0).sum()) or 1)
        machine = SVC(C=self.cost, gamma=self.gamma_).fit(rows, kinds)
        sign = -1 if len(self.classes_) == 2 else 1  # scikit-learn turns a lone pair round
        self.vectors_, self.counts_ = rows[machine.support_], machine.n_support_
        self.weights_, self.biases_ = sign * machine.dual_coef_, sign * machine.intercept_
        return self

    def _log_odds(self, rows: Points) -> np.ndarray:
        exact, vectors = rows.astype(np.float64), self.vectors_.astype(np.float64)
        kernel = exact @ (2 * self.gamma_ * vectors.T)
        kernel -= self.gamma_ * (exact**2).sum(axis=1)[:, None]
        kernel -= self.gamma_ * (vectors**2).sum(axis=1)
        np.exp(kernel.clip(-60, 0, out=kernel), out=kernel)
        count, edges = len(self.classes_), np.cumsum(self.counts_)[:-1]
        pairs = zip(np.split(kernel, edges, 1), np.split(self.weights_, edges, 1), strict=True)
        # What each class's vectors say of its contest with each of the others.
        pulls = np.stack([weights @ own.T for own, weights in pairs])
        a, b = np.triu_indices(count, 1)
        margins = STEEPNESS * (pulls[a, b - 1] + pulls[b, a] + self.biases_[:, None])
        losses = np.zeros((count, count, len(rows)))
        losses[a, b] = np.maximum(-margins, 0) + np.log1p(np.exp(-np.abs(margins)))
        losses[b, a] = losses[a, b] + margins
        return np.asarray(-losses.sum(axis=1).T)


def cascade(parts: Sequence[SupportVectors]) -> SupportVectors:
    """One machine, trained on the support vectors of several."""
    vectors = np.concatenate([part.vectors_ for part in parts])
    names = np.concatenate([part.classes_.repeat(part.counts_) for part in parts])
    merged: SupportVectors = clone(parts[0]).set_params(
        variance=parts[0].sharpness / parts[0].gamma_
    )
    return merged.fit(vectors, names)
