"""A labelled set laid out on the workers, with its features made once for all who need them."""

import threading
import time
from typing import Any, NamedTuple

import numpy as np
from distributed import Client, wait

from patrec_dask.errors import UsageError
from patrec_dask.features import FAMILIES, columns_of, measure
from patrec_dask.learn import splits
from patrec_dask.learn.classifiers import CLASSIFIERS
from patrec_dask.learn.classifiers.svm import SupportVectors
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.preparation import Column, prepare, transform
from patrec_dask.page import Grey, Integers
from patrec_dask.settings import Experiment, Normalisation, Preparation
from patrec_dask.stages.learning.fitting import cross_validate
from patrec_dask.stages.runtime.dispatch import submit
from patrec_dask.stages.runtime.rows import Rows
from patrec_dask.workbench.results import Evaluation
from patrec_dask.workbench.sets.labelled import LabelledSet

TRYING_ROWS = 2000  # on which views are tried
USUAL, FOR_TURNED_SHAPES = ("sobel",), ("sobel", "zernike-magnitude")
Families = tuple[str, ...]


class View(NamedTuple):
    families: Families
    way: Normalisation


class Described(NamedTuple):
    rows: Rows
    columns: list[Column]
    seconds: float


class Bench:
    def __init__(self, client: Client, labelled: LabelledSet, experiment: Experiment) -> None:
        self.client, self.labelled, self.experiment = client, labelled, experiment
        self.feature_lists = self._feature_lists()
        self.normalisations = experiment.normalisations(keeps_size=labelled.is_of_archive)
        self._pictures = (
            None if labelled.pictures is None else Rows.scattered(client, labelled.pictures)
        )
        self._described: dict[object, Described] = {}
        self._lock = threading.Lock()

    def describe(
        self, families: Families, way: Normalisation, as_symbols: bool = False
    ) -> Described:
        with self._lock:
            if (key := (families, way, as_symbols and not families)) not in self._described:
                started = time.monotonic()
                rows, columns = self._features(
                    families, way, np.arange(len(self.labelled)), as_symbols
                )
                wait(rows.chunks)
                self._described[key] = Described(rows, columns, time.monotonic() - started)
            return self._described[key]

    def forget(self) -> None:
        self._described.clear()

    def best_view(self, families: Families, train: Integers, seed: int) -> View:
        """By cross-validation of a quick classifier, on some of the training rows alone."""
        is_default = families == USUAL and not self.experiment.features
        lists = [USUAL, FOR_TURNED_SHAPES] if is_default else [families]
        views = [View(own, way) for own in lists for way in self.normalisations]
        if len(views) == 1 or set(families).isdisjoint(FAMILIES):
            return views[0]
        some = train[splits.sample(self.labelled.classes[train], TRYING_ROWS, seed)]
        classes, trials = np.unique(self.labelled.classes[some], return_inverse=True)[1], []
        choices = CLASSIFIERS["svm"].preparation(Preparation(dimensions=50))
        for view in views:
            rows, columns = self._features(*view, some)
            points = submit(self.client, prepared_at_once, rows.joined(), classes, columns, choices)
            trials.append(points)
        errors = [cross_validate(own, classes, SupportVectors(), [{}], seed) for own in trials]
        return views[splits.first_unless_beaten(np.concatenate(errors))]

    def evaluation(self, accuracy: float, splits: str, **found: Any) -> Evaluation:
        labelled = self.labelled
        return Evaluation(
            accuracy=accuracy,
            rows=len(labelled),
            classes=len(np.unique(labelled.classes)),
            splits=splits,
            notes=[*labelled.notes],
            **found,
        )

    def _features(
        self, families: Families, way: Normalisation, rows: Integers, as_symbols: bool = False
    ) -> tuple[Rows, list[Column]]:
        labelled = self.labelled if as_symbols else self.labelled.in_numbers()
        drawn = [name for name in families if name in FAMILIES]
        columns = [Column(name, family) for family, name in columns_of(drawn)]
        if len(drawn) == len(families) and self._pictures:
            return self._pictures[rows].map(measure, drawn, way), columns
        assert labelled.table is not None
        table = Rows.scattered(self.client, labelled.table)[rows]
        if drawn and self._pictures:
            table = self._pictures[rows].map(_beside, drawn, way, table)
        return table, columns + labelled.columns

    def _feature_lists(self) -> list[Families]:
        labelled, asked = (
            self.labelled,
            [tuple(dict.fromkeys(own)) for own in self.experiment.features],
        )
        if labelled.pictures is None:
            if set(asked) - {("uci-letter",)} or "cnn" in self.experiment.classifiers:
                raise UsageError(
                    "This set is a table, with no pictures; leave out --features and the cnn."
                )
            return [()]
        if not labelled.is_of_archive and any("embedding" in families for families in asked):
            raise UsageError(
                "Only an archive's own glyphs have the embedding; choose other features."
            )
        return [*asked] or [("embedding", "sobel") if labelled.is_of_archive else USUAL]


def prepared_at_once(
    rows: Points, classes: Integers, columns: list[Column], choices: Preparation
) -> Points:
    return transform(rows, prepare(rows, classes, columns, choices).steps)


def _beside(pictures: Grey, families: list[str], way: Normalisation, table: Points) -> Points:
    return np.hstack([measure(pictures, families, way), table])
