"""Select, scale and reduce features. Each step is fitted on training rows alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.preparation.steps import FamilyScaler, Products, Selector
from patrec_dask.page import Integers
from patrec_dask.settings import Preparation


class Column(NamedTuple):
    name: str
    family: str = ""  # none, for a column of a table
    symbols: tuple[str, ...] = ()  # what 0, 1, 2... stand for, if it does not hold numbers


class Prepared(NamedTuple):
    steps: list[Any]
    columns: list[Column]  # of what comes out


def transform(rows: Points, steps: Sequence[Any]) -> Points:
    for step in steps:
        rows = step.transform(rows)
    return np.ascontiguousarray(rows, np.float32)


def prepare(
    rows: Points, classes: Integers, columns: list[Column], choices: Preparation
) -> Prepared:
    """Here an `auto` reduction is PCA, if there are more features than `dimensions`."""
    steps: list[Any] = []

    def add(step: Any, renamed: str = "") -> None:
        nonlocal rows, columns
        steps.append(step)
        rows = step.fit(rows, classes).transform(rows)
        if renamed:
            columns = [Column(f"{renamed}-{n}", renamed) for n in range(1, rows.shape[1] + 1)]

    if choices.selection != "none":
        add(Selector(choices.selection, choices.selected))
        columns = [columns[place] for place in steps[-1].get_support(indices=True)]
    if choices.scaling != "none":
        add(_scaler(choices.scaling, columns))
    reduction, most = choices.reduction, choices.dimensions
    if reduction == "pca" or (reduction == "auto" and most and most < len(columns)):
        add(PCA(min(most or 100, *rows.shape), svd_solver="covariance_eigh"), "component")
        add(FamilyScaler())
    elif reduction == "lda":
        count = min(most or len(columns), len(columns), len(np.unique(classes)) - 1)
        add(LinearDiscriminantAnalysis("eigen", 0.05, n_components=count), "discriminant")
        add(FamilyScaler())
    if choices.products:
        add(Products(), "product")
    return Prepared(steps, columns)


def _scaler(scaling: str, columns: list[Column]) -> Any:
    if scaling == "family" or (scaling == "auto" and all(column.family for column in columns)):
        return FamilyScaler([column.family for column in columns])
    return MinMaxScaler() if scaling == "min-max" else StandardScaler()
