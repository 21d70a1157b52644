"""Extract: read each shard's pages, describe their glyphs, and commit the shard."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from patrec_dask.archive.listing import Archive
from patrec_dask.archive.locations import printable
from patrec_dask.errors import RunStoppedError, UnreadableError
from patrec_dask.settings import Normalisation, fingerprint
from patrec_dask.stages.opening import PageReader, PageToRead, described, read_stored_page
from patrec_dask.stages.plan import SHARD_PAGES, Plan
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import each_result
from patrec_dask.stages.runtime.isolation import isolated
from patrec_dask.stages.runtime.progress import progress
from patrec_dask.store.catalogue import Catalogue, Failure
from patrec_dask.store.groups import remove_group
from patrec_dask.store.out import Out
from patrec_dask.store.shards import SHARDS, OpenShard, Shard, write_shard

NEARLY_ALL = 0.9
FAIR_TRIAL = 250  # pages tried before the failures are judged, unless the archive ends sooner
MANY_FAILURES = 20


class Extraction:
    def __init__(
        self, plan: Plan, catalogue: Catalogue, failures: list[Failure], waiting: Counter[str]
    ) -> None:
        self.catalogue, self.failures = catalogue, failures
        self.waiting = waiting  # the pages of each file that there was no time for
        self.reused = plan.changes.reused
        self.passed_over = plan.changes.listing.passed_over


class _Destination(NamedTuple):
    out: Out
    recipe: str
    families: list[str]
    normalisation: Normalisation


def extract(run: Run, plan: Plan) -> Extraction:
    changes = plan.changes
    destination = _Destination(
        run.out, run.job.recipe, run.job.families, run.settings.recognition.normalisation
    )
    with run.stage("extract"):
        for name in changes.stored.broken:
            remove_group(run.out, f"{SHARDS}/{name}")
        shards, failures, waiting = _read_all(run, plan, destination)
        carried = each_result(run.client, _carry_over, changes.carried.items(), destination)
        shards += [shard for _, shard in carried]
        catalogue = Catalogue([*shards, *(changes.stored.shards[name] for name in changes.kept)])
        for name in changes.stored.shards.keys() - catalogue.shards.keys():
            remove_group(run.out, f"{SHARDS}/{name}")
        run.out.keep_note("failures", {"pages": sorted(failures)})
        extraction = Extraction(plan, catalogue, failures, waiting)
        plan.forget()
        return extraction


def _read_all(
    run: Run, plan: Plan, destination: _Destination
) -> tuple[list[Shard], list[Failure], Counter[str]]:
    shards: list[Shard] = []
    failures, succeeded = list(plan.failures), plan.changes.reused
    # In scattered order, so that the first shards are a fair trial of the whole archive.
    # A long file stays together, so that a run that stops in time leaves few of them half read.
    tasks = sorted(plan.shards, key=lambda pages: fingerprint(pages[0].file))
    finished = 0
    patience = SHARD_PAGES * run.settings.page_seconds + 60
    with progress("Reading", sum(map(len, tasks)), "pages") as advance:
        results = each_result(
            run.client,
            _extract_shard,
            run.curfew.admitted(tasks, plan.changes.reused),
            run.archive,
            run.reading,
            run.settings.page_seconds,
            destination,
            patience=patience,
        )
        for pages, (shard, failed) in results:
            shards += [shard] if shard else []
            failures += failed
            succeeded += len(pages) - len(failed)
            finished += 1
            run.curfew.pages_read += len(pages)
            advance(len(pages))
            if len(failures) - len(plan.failures) + succeeded >= FAIR_TRIAL:
                _stop_if_nearly_all(failures[len(plan.failures) :], succeeded)
    if len(failures) >= MANY_FAILURES or (plan.changes.stored.shards and not succeeded):
        # Files that never could be read must not keep the others from their results for ever.
        lost = {file.path for file in plan.changes.outdated}
        _stop_if_nearly_all([f for f in failures if f.file in lost or not succeeded], succeeded)
    return shards, failures, Counter(page.file.path for pages in tasks[finished:] for page in pages)


def _stop_if_nearly_all(failures: list[Failure], succeeded: int) -> None:
    if failures and len(failures) >= NEARLY_ALL * (len(failures) + succeeded):
        reason = Counter(failure.reason for failure in failures).most_common(1)[0][0]
        example = next(failure.file for failure in failures if failure.reason == reason)
        raise RunStoppedError(
            f"Stopped, since {len(failures):,} of {len(failures) + succeeded:,} pages failed; any "
            f"earlier results are as they were. For example, {printable(example)}: {reason}."
        )


def _extract_shard(
    pages: Sequence[PageToRead],
    archive: Archive,
    reading: PageReader,
    seconds: float,
    destination: _Destination,
) -> tuple[Shard | None, list[Failure]]:
    read, failures, (out, recipe, families, _) = [], [], destination
    for page in pages:
        try:
            read.append(isolated(seconds, read_stored_page, archive, page, reading, families))
        except UnreadableError as error:
            failures.append(Failure(page.file.path, page.number, str(error), page.page_count))
    return write_shard(out, recipe, read) if read else None, failures


def _carry_over(good: tuple[str, list[int]], destination: _Destination) -> Shard:
    """Move what is still good of a shard to a new one, with no scan opened."""
    name, places = good
    out, recipe, families, normalisation = destination
    old = OpenShard(out, name)
    return write_shard(
        out,
        recipe,
        [described(old.stored_page(place), families, normalisation) for place in places],
    )
