"""Tune the reader on what an archive was taught, and read the archive again with it."""

from prefect import flow

from patrec_dask.flows.process_archive import process_archive, stage
from patrec_dask.stages.publish import Summary
from patrec_dask.stages.run import Job, start_run
from patrec_dask.stages.tune import gather_lines, tune_reader
from patrec_dask.store.out import Out


@flow(name="tune-reader", persist_result=False)
def tune_archive_reader(out: str, steps: int = 3000, scheduler: str | None = None) -> Summary:
    """Needs the `train` extra.

    Args:
        out: The results of `process-archive`, with labels.
        steps: How long to train. A thousand take about two minutes of one core.
        scheduler: A Dask scheduler to read on. The training itself runs in this process.
    """
    job = Job.of_last_run(Out.existing(out), scheduler)
    process_archive(job.archive.location, out, job.settings)  # takes in the newest labels
    with start_run(job) as run:
        verdict = stage(tune_reader)(run, stage(gather_lines)(run), steps)
    return process_archive(job.archive.location, out, job.settings) | {"remark": verdict}
