"""Cluster a labelled set in several ways. The classes only judge the result."""

import time
from itertools import product
from pathlib import Path

import numpy as np

from patrec_dask.errors import UsageError
from patrec_dask.learn.clustering import kmeans, quality
from patrec_dask.learn.clustering.estimators import Hierarchy
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.preparation import prepare, transform
from patrec_dask.page import Integers
from patrec_dask.settings import Preparation
from patrec_dask.stages.evaluate.bench import Bench, Families
from patrec_dask.stages.learning.fitting import PREPARING_ROWS
from patrec_dask.stages.learning.kmeans import cluster_rows
from patrec_dask.stages.runtime.dispatch import submit
from patrec_dask.stages.runtime.rows import Rows
from patrec_dask.workbench.results import Evaluation, Partition

DIMENSIONS = 48
JUDGED_ROWS = 200_000  # the most that a hierarchy, or a measure of quality, is given


def compare_clusterings(bench: Bench, save: Path | None) -> Evaluation:
    experiment, found = bench.experiment, []
    if save or experiment.reduction == "lda" or experiment.selection not in ("none", "variance"):
        raise UsageError(
            "Clustering may not look at the classes; leave out --save, lda and the selection."
        )
    classes = np.unique(bench.labelled.classes, return_inverse=True)[1]
    counts = experiment.clusters or (int(classes.max()) + 1,)
    if max(counts) > len(classes):
        raise UsageError(f"There are only {len(classes):,} rows; ask for fewer clusters.")
    judged = _some(len(classes), JUDGED_ROWS, experiment.seed)
    for families in bench.feature_lists:
        rows = _points(bench, families)
        points = rows[judged].joined()
        for method, count in product(experiment.clustering, counts):
            started = time.monotonic()
            if method in ("k-means", "fuzzy-c-means"):
                clusters = _partition(bench, rows, count, method == "fuzzy-c-means")[judged]
            else:
                tree = Hierarchy(
                    count, experiment.height, method, experiment.power, experiment.seed
                )
                clusters = submit(bench.client, tree.fit_predict, points).result()
            seconds = time.monotonic() - started
            sse = submit(bench.client, quality.squared_error, points, clusters)
            silhouette = submit(
                bench.client,
                quality.silhouette,
                points,
                clusters,
                experiment.power,
                experiment.seed,
            )
            found.append(
                Partition(
                    features=[*families],
                    method=method,
                    clusters=len(np.unique(clusters)),
                    accuracy=quality.classes_to_clusters(classes[judged], clusters),
                    purity=quality.purity(classes[judged], clusters),
                    sse=sse.result(),
                    silhouette=silhouette.result(),
                    seconds=seconds,
                )
            )
    how = f"clustered by {experiment.distance} distance"
    how += f", judged on {JUDGED_ROWS:,} rows" * (len(judged) < len(classes))
    return bench.evaluation(max(each.accuracy for each in found), how, clusterings=found)


def _points(bench: Bench, families: Families) -> Rows:
    experiment = bench.experiment
    rows, columns, _ = bench.describe(families, bench.normalisations[0])
    asked = experiment.model_dump(include=set(Preparation.model_fields))
    asked["dimensions"] = experiment.dimensions or DIMENSIONS
    if experiment.scaling == "auto" and not families:
        asked["scaling"] = "min-max"  # as Weka's distances do; a z-score would be the weighted one
    some = _some(len(rows), PREPARING_ROWS, experiment.seed)
    sample, no_classes = rows[some].joined(), np.zeros(len(some), np.int64)
    prepared = submit(
        bench.client, prepare, sample, no_classes, columns, Preparation(**asked)
    ).result()
    rows = rows.map(transform, prepared.steps)
    if experiment.distance == "weighted-euclidean":
        rows = rows.map(np.divide, submit(bench.client, _deviations, rows[some].joined()))
    return rows


def _partition(bench: Bench, rows: Rows, count: int, is_fuzzy: bool) -> Integers:
    experiment = bench.experiment
    fuzziness = experiment.fuzziness if is_fuzzy else 1
    centres = cluster_rows(rows, count, experiment.seed, experiment.power, fuzziness)
    return np.asarray(rows.map(_nearest, centres, experiment.power).gathered())


def _some(count: int, most: int, seed: int) -> Integers:
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def _deviations(points: Points) -> Points:
    return np.asarray(points.std(axis=0, ddof=1).clip(1e-9))


def _nearest(points: Points, centres: Points, power: float) -> Integers:
    return kmeans.assign(points, centres, power)[0]
