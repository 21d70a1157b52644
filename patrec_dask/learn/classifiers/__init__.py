"""The classifiers by name, and how each learns from more rows than one worker should hold."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from patrec_dask.learn.classifiers.bayes import DiscreteBayes
from patrec_dask.learn.classifiers.cnn import Network
from patrec_dask.learn.classifiers.prototypes import MinimumDistance, Mixtures
from patrec_dask.learn.classifiers.svm import SupportVectors, cascade
from patrec_dask.learn.classifiers.trees import Tree
from patrec_dask.settings import Preparation

TREES = 128


class Task(NamedTuple):
    """What a classifier is told of its job."""

    rows: int
    classes: int
    symbols: list[int]  # of each column; 0 for numbers
    parts: int  # that are merged, or calls that are streamed
    seed: int


@dataclass(frozen=True)
class Method:
    """With neither `merge` nor `passes`, it learns from a stratified sample of one block."""

    make: Callable[[Task], Any]
    merge: Callable[[Sequence[Any]], Any] | None = None  # of models that each saw one block
    passes: int = 0  # of `partial_fit` over all the blocks
    least_parts: int = 1  # so that even one block keeps several workers busy
    search: Mapping[str, Sequence[float]] = field(default_factory=dict)  # the likeliest first
    dimensions: int | None = 100  # that PCA leaves, unless a reduction is named
    takes_symbols: bool = False  # and numbers as they are, so that its rules can be read
    takes_pixels: bool = False

    def preparation(self, asked: Preparation) -> Preparation:
        """What was asked, with `auto` settled as suits this classifier."""
        if self.takes_pixels:
            return Preparation(scaling="none", reduction="none")
        settled: dict[str, object] = {}
        if asked.reduction == "auto":
            settled["dimensions"] = asked.dimensions or self.dimensions
        if asked.scaling == "auto" and self.takes_symbols:
            settled["scaling"] = "none"
        return asked.model_copy(update=settled)

    def keeps_symbols(self, asked: Preparation) -> bool:
        """Or must each symbol become a column of 0 and 1, to be scaled or reduced?"""
        settled = self.preparation(asked)
        is_reduced = settled.reduction in ("pca", "lda") or settled.dimensions or settled.products
        return self.takes_symbols and settled.scaling == "none" and not is_reduced


def _averaged(parts: Sequence[LogisticRegression]) -> LogisticRegression:
    merged = copy(parts[0])
    merged.coef_ = np.mean([part.coef_ for part in parts], axis=0)
    merged.intercept_ = np.mean([part.intercept_ for part in parts], axis=0)
    return merged


def _forest(task: Task) -> RandomForestClassifier:
    return RandomForestClassifier(
        -(-TREES // task.parts),
        max_features="log2",
        max_leaf_nodes=max(256, 100_000 // task.classes),  # each leaf holds a number a class
        random_state=task.seed,
    )


def _one_forest(parts: Sequence[RandomForestClassifier]) -> RandomForestClassifier:
    merged = copy(parts[0])
    merged.estimators_ = [tree for part in parts for tree in part.estimators_]
    merged.n_estimators = len(merged.estimators_)
    vars(merged).pop("_sample_weight", None)
    return merged


def _perceptron(task: Task) -> MLPClassifier:
    epochs = int(np.clip(600_000 // task.rows, 25, 300))
    return MLPClassifier((256,), alpha=0.01, max_iter=epochs, random_state=task.seed)


def _network(task: Task) -> Network:
    return Network(int(np.clip(60 * task.rows, 30_000, 1_200_000)), task.parts, task.seed)


CLASSIFIERS = {
    "mixture": Method(lambda task: Mixtures(random_state=task.seed), passes=1),
    "minimum-distance": Method(lambda _: MinimumDistance(), passes=1, dimensions=None),
    "knn": Method(
        lambda _: KNeighborsClassifier(weights="distance", algorithm="brute"),
        search={"n_neighbors": (4, 1, 8)},
    ),
    "naive-bayes": Method(lambda _: GaussianNB(var_smoothing=1e-6), passes=1, dimensions=50),
    "bayes-net": Method(
        lambda task: DiscreteBayes(symbols=task.symbols),
        passes=1,
        dimensions=None,
        takes_symbols=True,
    ),
    "id3": Method(lambda task: Tree(False, task.symbols), dimensions=None, takes_symbols=True),
    "j48": Method(lambda task: Tree(True, task.symbols), dimensions=None, takes_symbols=True),
    "logistic": Method(
        lambda _: LogisticRegression(max_iter=300),
        _averaged,
        search={"C": (0.1, 0.01, 1, 10)},
        dimensions=300,
    ),
    "forest": Method(_forest, _one_forest, least_parts=4, dimensions=None),
    "svm": Method(lambda _: SupportVectors(), cascade, search={"sharpness": (1, 0.4, 2.5)}),
    "mlp": Method(_perceptron, passes=20, dimensions=200),
    "cnn": Method(_network, passes=4, takes_pixels=True),
}
