"""A score for each feature, the higher the better: by a statistic, or by a penalised model."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.feature_selection import chi2, r_regression
from sklearn.linear_model import ElasticNet, RidgeClassifier
from sklearn.preprocessing import StandardScaler, minmax_scale

from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.information import cross_table, cut_points, entropy, gain
from patrec_dask.page import Floats, Integers

NEIGHBOURS, PROBES = 10, 250  # of ReliefF
SMALLEST_BUCKET = 6  # of OneR, as in Weka


def information_gain(rows: Points, classes: Integers) -> Floats:
    return np.array([gain(table) for table in _tables(rows, classes)])


def gain_ratio(rows: Points, classes: Integers) -> Floats:
    return np.array([gain(t) / entropy(t.sum(axis=1)).clip(1e-12) for t in _tables(rows, classes)])


def symmetrical_uncertainty(rows: Points, classes: Integers) -> Floats:
    whole = entropy(np.bincount(classes)) + 1e-12
    return np.array(
        [2 * gain(t) / (entropy(t.sum(axis=1)) + whole) for t in _tables(rows, classes)]
    )


def one_rule(rows: Points, classes: Integers) -> Floats:
    """How well a rule on each feature alone, made from half of the rows, does on the others."""
    order = np.argsort(classes, kind="stable")
    scores = np.zeros(rows.shape[1])
    for made, tried in ((order[::2], order[1::2]), (order[1::2], order[::2])):
        buckets = int(np.clip(len(made) // SMALLEST_BUCKET, 2, 8 * (classes.max() + 1)))
        edges = np.quantile(rows[made], np.arange(1, buckets) / buckets, axis=0, method="lower")
        for feature, column in enumerate(rows.T):
            bucket = np.searchsorted(edges[:, feature], column)
            rule = cross_table(bucket[made], classes[made]).argmax(axis=1)
            scores[feature] += (rule.take(bucket[tried], mode="clip") == classes[tried]).sum()
    return scores / len(rows)


def relieff(rows: Points, classes: Integers) -> Floats:
    """How much more a feature differs on the nearest rows of other classes than of a row's own."""
    rows, shares = minmax_scale(rows), np.bincount(classes) / len(classes)
    probes = np.random.default_rng(0).permutation(len(rows))[:PROBES]
    scores = np.zeros(rows.shape[1])
    for kind, share in enumerate(shares):
        members = np.flatnonzero(classes == kind)
        apart = cdist(rows[probes], rows[members], "cityblock")
        apart[probes[:, None] == members] = np.inf
        nearest = members[np.argsort(apart, axis=1)[:, :NEIGHBOURS]]
        others = (nearest != probes[:, None]).sum(axis=1).clip(1)
        weights = np.where(classes[probes] == kind, -1, share / (1 - shares[classes[probes]]))
        scores += weights / others @ np.abs(rows[nearest] - rows[probes, None]).sum(axis=1)
    return scores / len(probes)


def chi_squared(rows: Points, classes: Integers) -> Floats:
    return np.asarray(np.nan_to_num(chi2(minmax_scale(rows).clip(0), classes)[0]))


def correlation(rows: Points, classes: Integers) -> Floats:
    """Pearson's, with each class against the rest, weighted by the sizes of the classes."""
    each = [np.abs(r_regression(rows, classes == kind)) for kind in range(classes.max() + 1)]
    return np.asarray(np.average(each, axis=0, weights=np.bincount(classes)))


def variance(rows: Points, _: Integers) -> Floats:
    return np.asarray(rows.var(axis=0, dtype=np.float64))


def ridge(rows: Points, classes: Integers) -> Floats:
    model = RidgeClassifier(0.1 * len(rows)).fit(_standard(rows), classes)
    return np.asarray(np.linalg.norm(np.atleast_2d(model.coef_), axis=0))


def elastic_net(rows: Points, classes: Integers, l1_share: float = 0.5) -> Floats:
    """Each class against the rest. Correlation ranks those that the penalty drops."""
    targets = _standard(np.eye(classes.max() + 1)[classes])
    with warnings.catch_warnings(action="ignore"):
        model = ElasticNet(0.02, l1_ratio=l1_share, precompute=True, tol=1e-3)
        weights = np.atleast_2d(model.fit(_standard(rows), targets).coef_)
    return np.asarray(np.linalg.norm(weights, axis=0) + 1e-9 * correlation(rows, classes))


FILTERS: dict[str, Callable[[Points, Integers], Floats]] = {
    "gain-ratio": gain_ratio,
    "information-gain": information_gain,
    "symmetrical-uncertainty": symmetrical_uncertainty,
    "oner": one_rule,
    "relieff": relieff,
    "chi-squared": chi_squared,
    "correlation": correlation,
    "variance": variance,
    "l1": partial(elastic_net, l1_share=1),
    "ridge": ridge,
    "elastic-net": elastic_net,
}


def _tables(rows: Points, classes: Integers) -> list[Integers]:
    return [cross_table(np.searchsorted(cut_points(c, classes), c), classes) for c in rows.T]


def _standard(rows: np.ndarray) -> Floats:
    return np.asarray(StandardScaler().fit_transform(rows.astype(np.float64)))
