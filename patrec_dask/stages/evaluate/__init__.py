"""Evaluate: train and score classifiers on a labelled set, or cluster it."""

import time
import warnings
from pathlib import Path

from patrec_dask.settings import Experiment
from patrec_dask.stages.evaluate.bench import Bench
from patrec_dask.stages.evaluate.classifying import compare_classifiers
from patrec_dask.stages.evaluate.clustering import compare_clusterings
from patrec_dask.stages.runtime.connection import connect_lightly
from patrec_dask.stages.runtime.dispatch import cluster_errors_explained
from patrec_dask.workbench.results import Evaluation
from patrec_dask.workbench.sets import load_set


def evaluate(
    train: str, test: str | None, experiment: Experiment, save: Path | None = None
) -> Evaluation:
    """With `save`, the best classifier is written there, for `patrec run` to read forms with."""
    started = time.monotonic()
    labelled = load_set(train, test, experiment)
    loading = time.monotonic() - started
    with (
        connect_lightly(experiment.scheduler, experiment.workers) as client,
        cluster_errors_explained(client),
        warnings.catch_warnings(action="ignore"),  # scikit-learn's, on small and constant columns
    ):
        bench = Bench(client, labelled, experiment)
        compare = compare_clusterings if experiment.clustering else compare_classifiers
        return compare(bench, save).model_copy(update={"loading_seconds": loading})
