"""Plan: count the pages that have to be read, and cut them into shards."""

from collections.abc import Iterable, Sequence
from typing import Any

from patrec_dask.archive.listing import Archive, SourceFile
from patrec_dask.errors import UnreadableError
from patrec_dask.stages.due.changes import Changes
from patrec_dask.stages.opening import PageToRead, count_pages
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import batches, each_result, thread_count
from patrec_dask.stages.runtime.isolation import isolated
from patrec_dask.stages.runtime.progress import progress
from patrec_dask.store.catalogue import Failure

SHARD_PAGES = 32
FILES_A_TASK = 256
_FOR_ONE_RUN: Any = {
    "scheduler": True,
    "cluster": True,
    "cluster_options": True,  # which may hold secrets
    "stop_by": True,
    "relearn": True,
    "allow_removals": True,
    "learning": {"model"},
}


class Plan:
    def __init__(
        self, changes: Changes, shards: list[Sequence[PageToRead]], failures: list[Failure]
    ) -> None:
        self.changes = changes
        self.shards = shards
        self.failures = failures  # files that would not open

    def forget(self) -> None:
        """Prefect holds on to what a stage gave, and this is half of the run's memory."""
        vars(self).clear()


def plan(run: Run) -> Plan:
    with run.stage("plan"):
        changes = Changes.find(run.job)
        changes.refuse_if_harmful()
        run.out.claim(run.archive.name)
        run.job.keep_borrowed()
        run.out.keep_note(
            "settings",
            run.settings.model_dump(
                mode="json",
                exclude_defaults=True,
                exclude=_FOR_ONE_RUN,
            ),
        )

        counts = _count_all(run, changes.added + changes.outdated)
        begun = {file: (numbers, count) for file, numbers, count in changes.unfinished()}
        pages: list[PageToRead] = []
        failures = [
            Failure(folder, 1, f"the folder cannot be listed ({cause}); get the right to read it")
            for folder, cause in changes.listing.closed_folders.items()
        ]
        for file in changes.listing.files:
            numbers: Iterable[int]
            if isinstance(count := counts.get(file, 0), UnreadableError):
                failures.append(Failure(file.path, 1, str(count)))
            else:
                numbers, count = begun.get(file) or (range(1, count + 1), count)
                pages += [PageToRead(file, number, count) for number in numbers]
        # Pages differ tenfold in cost, so a few more shards keep every worker busy to the end.
        parts = thread_count(run.client) * (2 if len(pages) > SHARD_PAGES else 1)
        return Plan(changes, list(batches(pages, SHARD_PAGES, parts)), failures)


def _count_all(run: Run, files: list[SourceFile]) -> dict[SourceFile, int | UnreadableError]:
    counts: dict[SourceFile, int | UnreadableError] = {}
    tasks = batches(files, FILES_A_TASK, thread_count(run.client))
    with progress("Opening", len(files), "files") as advance:
        for batch, found in each_result(
            run.client, _open_files, tasks, run.archive, run.settings.page_seconds
        ):
            counts.update(zip(batch, found, strict=True))
            advance(len(batch))
    return counts


def _open_files(
    files: Sequence[SourceFile], archive: Archive, seconds: float
) -> list[int | UnreadableError]:
    counts: list[int | UnreadableError] = []
    for file in files:
        try:
            counts.append(isolated(seconds, count_pages, archive, file))
        except UnreadableError as error:
            counts.append(error)
    return counts
