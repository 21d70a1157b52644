"""Sort an archive's pages again, after new names or into another number of groups."""

from prefect import flow

from patrec_dask.flows.process_archive import process_archive
from patrec_dask.settings import Settings, from_flags
from patrec_dask.stages.publish import Summary
from patrec_dask.stages.run import Job
from patrec_dask.store.out import Out


@flow(name="sort-pages", persist_result=False)
def sort_pages(out: str, page_groups: int | None = None, scheduler: str | None = None) -> Summary:
    """Group the pages, name their kinds and mark duplicates. No page that was read is read again.

    Args:
        out: The results of `process-archive`.
        page_groups: How many groups. Left empty, as before.
        scheduler: A Dask scheduler to use in place of this machine.
    """
    job = Job.of_last_run(Out.existing(out), scheduler)
    settings = from_flags(Settings, **job.settings.model_dump() | {"page_groups": page_groups})
    return process_archive(job.archive.location, out, settings)
