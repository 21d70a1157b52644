"""The workbench: train and score classifiers on a labelled set, or cluster it."""

from pathlib import Path

from prefect import flow
from prefect.artifacts import create_table_artifact

from patrec_dask.flows.process_archive import stage
from patrec_dask.report.experiment import experiment_report, tables
from patrec_dask.report.rendering import write_report
from patrec_dask.settings import Experiment
from patrec_dask.stages.evaluate import evaluate
from patrec_dask.workbench.results import Evaluation


@flow(name="evaluate-glyphs", persist_result=False)
def evaluate_glyphs(
    train: str,
    test: str | None = None,
    report: Path | None = None,
    save: Path | None = None,
    experiment: Experiment | None = None,
) -> Evaluation:
    """Compare features and classifiers on labelled glyphs.

    Args:
        train: Class folders, a ZIP of them, idx images, npz, CSV, ARFF, or the OUT of a run.
        test: A set to test on. Left empty, five seeded splits of the first.
        report: A file for the full report, as HTML.
        save: A file for the best classifier, with which `process-archive` can read forms.
        experiment: Every setting has a good default.
    """
    found = stage(evaluate)(train, test, experiment or Experiment(), save)
    for title, rows in tables(found).items():
        create_table_artifact([*rows], description=title)
    if report:
        write_report(report, experiment_report(train, found))
    return found
