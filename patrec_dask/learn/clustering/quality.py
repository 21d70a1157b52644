"""How good a clustering is: by itself, and against known classes."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import silhouette_score
from sklearn.metrics.cluster import contingency_matrix

from patrec_dask.learn.clustering.kmeans import Points, sum_by
from patrec_dask.page import Integers

SILHOUETTE_ROWS = 4000


def classes_to_clusters(classes: Integers, clusters: Integers) -> float:
    """Weka's measure: each class goes to one cluster at most, and the other clusters are wrong."""
    table = contingency_matrix(classes, clusters)
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / len(classes))


def purity(classes: Integers, clusters: Integers) -> float:
    """The accuracy if each cluster is named for its commonest class."""
    return float(contingency_matrix(classes, clusters).max(axis=0).sum() / len(classes))


def squared_error(points: Points, clusters: Integers) -> float:
    """The SSE: the sum of the squared distances from each point to its cluster's mean."""
    sizes = np.bincount(clusters)
    means = sum_by(clusters, points, len(sizes)) / sizes.clip(1)[:, None]
    return float(np.square(points - means.astype(np.float32)[clusters]).sum(dtype=np.float64))


def silhouette(points: Points, clusters: Integers, power: float, seed: int) -> float | None:
    """On a sample. There is none for one cluster, nor for clusters of one point each."""
    rows = np.random.default_rng(seed).permutation(len(points))[:SILHOUETTE_ROWS]
    if not 1 < len(np.unique(clusters[rows])) < len(rows):
        return None
    metric = {"metric": "euclidean"} if power == 2 else {"metric": "minkowski", "p": power}
    return float(silhouette_score(points[rows], clusters[rows], **metric))
