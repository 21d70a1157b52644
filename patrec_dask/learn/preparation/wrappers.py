"""Searches through subsets of the features, each subset judged by a classifier.

The judge is Gaussian naive Bayes, cross-validated. Its evidence is a sum over the features, so a
subset is tried by one addition, where another classifier would have to be trained again.
"""

import heapq
from collections.abc import Callable

import numpy as np
from sklearn.feature_selection import RFE
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import StandardScaler

from patrec_dask.learn.clustering.kmeans import Points, sum_by
from patrec_dask.page import Floats, Integers, Mask

FOLDS = 3
SMOOTHING = 0.05  # added to each variance, where the feature's own is 1
EVIDENCE = 8_000_000  # numbers that the judge holds; more rows than fit are only trained on
PATIENCE = 5  # subsets that best-first tries without gain, as in Weka


class Judge:
    def __init__(self, rows: Points, classes: Integers) -> None:
        rows, count = StandardScaler().fit_transform(rows), int(classes.max()) + 1
        order = np.argsort(classes, kind="stable")
        stride = -(-rows.size * count // EVIDENCE)
        evidence, priors, truth = [], [], []
        for fold in range(FOLDS):
            tried, made = order[fold::FOLDS][::stride], np.delete(order, np.s_[fold::FOLDS])
            sizes = np.bincount(classes[made], minlength=count).clip(1e-3)[:, None]
            means, squares = (sum_by(classes[made], rows[made] ** p, count) / sizes for p in (1, 2))
            variances = (squares - means**2).clip(0).T[:, :, None] + SMOOTHING
            errors = (rows[tried].T[:, None] - means.T[:, :, None]) ** 2
            evidence.append((-0.5 * (errors / variances + np.log(variances))).astype(np.float32))
            priors.append(np.log(sizes).repeat(len(tried), axis=1))
            truth.append(classes[tried])
        self.evidence = np.concatenate(evidence, axis=2)  # (features, classes, rows)
        self.priors, self.truth = np.hstack(priors).astype(np.float32), np.concatenate(truth)

    def if_flipped(self, chosen: Mask, which: Mask) -> Floats:
        """The mean chance of the right class, with each of `which` in turn added or dropped."""
        now = self.priors + np.tensordot(chosen.astype(np.float32), self.evidence, 1)
        merits = np.full(len(chosen), -np.inf)
        for feature in np.flatnonzero(which):
            logs = now - self.evidence[feature] if chosen[feature] else now + self.evidence[feature]
            odds = np.exp(np.maximum(logs - logs.max(axis=0), -40))
            merits[feature] = (odds[self.truth, np.arange(len(self.truth))] / odds.sum(0)).mean()
        return merits


def forward(rows: Points, classes: Integers, count: int) -> Mask:
    judge, chosen = Judge(rows, classes), np.zeros(rows.shape[1], bool)
    while chosen.sum() < count:
        chosen[judge.if_flipped(chosen, ~chosen).argmax()] = True
    return chosen


def backward(rows: Points, classes: Integers, count: int) -> Mask:
    judge, chosen = Judge(rows, classes), np.ones(rows.shape[1], bool)
    while chosen.sum() > count:
        chosen[judge.if_flipped(chosen, chosen).argmax()] = False
    return chosen


def stepwise(rows: Points, classes: Integers, count: int) -> Mask:
    """Forward, but a feature is dropped again if that beats every subset yet seen of that size."""
    judge, chosen = Judge(rows, classes), np.zeros(rows.shape[1], bool)
    records = np.full(count + 1, -np.inf)
    while (size := int(chosen.sum())) < count:
        without = judge.if_flipped(chosen, chosen & (size > 2))
        drops = without.max() > records[size - 1] + 1e-6
        merits = without if drops else judge.if_flipped(chosen, ~chosen)
        chosen[merits.argmax()] = not drops
        records[chosen.sum()] = max(records[chosen.sum()], merits.max())
    return chosen


def best_first(rows: Points, classes: Integers, count: int) -> Mask:
    """Grow the best subset that has not been grown yet. It may stop short of `count`."""
    judge, best, failures = Judge(rows, classes), (np.inf, bytes(rows.shape[1])), 0
    frontier, seen = [best], set()
    while frontier and failures < PATIENCE:
        chosen = np.frombuffer(heapq.heappop(frontier)[1], bool)
        merits = judge.if_flipped(chosen, ~chosen & (chosen.sum() < count))
        for feature in np.flatnonzero(np.isfinite(merits)):
            if (grown := (chosen | (np.arange(len(chosen)) == feature)).tobytes()) not in seen:
                seen.add(grown)
                heapq.heappush(frontier, (-float(merits[feature]), grown))
        has_gained = bool(frontier) and frontier[0][0] < best[0] - 1e-6
        best, failures = (frontier[0], 0) if has_gained else (best, failures + 1)
    return np.frombuffer(best[1], bool).copy()


def recursive_elimination(rows: Points, classes: Integers, count: int) -> Mask:
    """Judged by the weights of a ridge classifier, with a twentieth dropped each time."""
    search = RFE(RidgeClassifier(0.1 * len(rows)), n_features_to_select=count, step=0.05)
    return np.asarray(search.fit(StandardScaler().fit_transform(rows), classes).support_)


WRAPPERS: dict[str, Callable[[Points, Integers, int], Mask]] = {
    "forward": forward,
    "backward": backward,
    "stepwise": stepwise,
    "best-first": best_first,
    "recursive-elimination": recursive_elimination,
}
