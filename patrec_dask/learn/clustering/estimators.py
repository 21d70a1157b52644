"""The ways of clustering as scikit-learn estimators, for points that fit in one process."""

from typing import Any, Self

import numpy as np
from scipy.cluster.hierarchy import linkage as exact_linkage
from scipy.spatial.distance import pdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from patrec_dask.learn.clustering import kmeans
from patrec_dask.learn.clustering.hierarchy import cut, hierarchy
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.page import Integers

EXACT_ROWS = 5000
CENTRES = 1000  # that stand for a larger set


class Means(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """k-means under Minkowski's distance of any `power`; fuzzy c-means if `fuzziness` is over 1."""

    def __init__(
        self,
        n_clusters: int = 8,
        power: float = 2,
        fuzziness: float = 1,
        init: Any = None,
        tol: float = 1e-5,
        random_state: int = 0,
    ) -> None:
        self.n_clusters, self.power, self.fuzziness = n_clusters, power, fuzziness
        self.init, self.tol, self.random_state = init, tol, random_state

    def fit(self, points: Any, y: None = None) -> Self:
        points = validate_data(self, points, dtype=np.float32)
        self.cluster_centers_ = kmeans.settle(
            kmeans.seed_centres(
                points[:: 1 + len(points) // (2000 + 12 * self.n_clusters)],
                self.n_clusters,
                self.random_state,
            )
            if self.init is None
            else np.array(self.init, np.float32),
            lambda centres, nth: [
                kmeans.tally(points[::nth], centres, None, self.power, self.fuzziness)
            ],
            len(points),
            self.tol,
        )
        self.labels_ = kmeans.assign(points, self.cluster_centers_, self.power)[0]
        return self

    def predict(self, points: Any) -> Integers:
        return kmeans.assign(self._checked(points), self.cluster_centers_, self.power)[0]

    def memberships(self, points: Any) -> Points:
        points, fuzziness = self._checked(points), max(self.fuzziness, 1.001)
        return kmeans.memberships(points, self.cluster_centers_, self.power, fuzziness)[0]

    def _checked(self, points: Any) -> Points:
        check_is_fitted(self)
        return np.asarray(validate_data(self, points, dtype=np.float32, reset=False))


class Hierarchy(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Exact up to 5,000 points, and beyond that over 1,000 centres weighted by their sizes.

    It is cut at `height` if one is given, and else into `n_clusters`.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        height: float | None = None,
        linkage: str = "ward",
        power: float = 2,
        random_state: int = 0,
    ) -> None:
        self.n_clusters, self.height, self.linkage = n_clusters, height, linkage
        self.power, self.random_state = power, random_state

    def fit(self, points: Any, y: None = None) -> Self:
        points = validate_data(self, points, dtype=np.float64, ensure_min_samples=2)
        self.leaves_ = np.arange(len(points))
        if len(points) > EXACT_ROWS:
            count = max(CENTRES, self.n_clusters)
            means = Means(count, self.power, tol=0.003, random_state=self.random_state).fit(points)
            used, self.leaves_ = np.unique(means.labels_, return_inverse=True)
            centres, sizes = (
                means.cluster_centers_[used],
                np.bincount(self.leaves_).astype(np.float64),
            )
            self.tree_ = hierarchy(centres.astype(np.float64), sizes, self.linkage, self.power)
        elif self.linkage == "divisive":
            self.tree_ = hierarchy(points, np.ones(len(points)), self.linkage, self.power)
        else:
            self.tree_ = exact_linkage(pdist(points, "minkowski", p=self.power), self.linkage)
        # Centroid linkage may join lower than it did before: the first merge too high ends it.
        too_high = np.maximum.accumulate(self.tree_[:, 2]) > (self.height or 0)
        self.labels_ = self.cut(1 + int(too_high.sum()) if self.height else self.n_clusters)
        return self

    def cut(self, count: int) -> Integers:
        return cut(self.tree_, count)[self.leaves_]
