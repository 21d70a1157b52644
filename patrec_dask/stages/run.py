"""What every stage of one run is given."""

import gc
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from patrec_dask.archive.listing import Archive
from patrec_dask.errors import DamagedError, StoreError, UsageError
from patrec_dask.learn.lexicon import read_word_list
from patrec_dask.reader import read_reader_file
from patrec_dask.settings import Settings, fingerprint
from patrec_dask.stages.opening import PageReader
from patrec_dask.stages.runtime.curfew import Curfew
from patrec_dask.store.groups import remove_group
from patrec_dask.store.lease import Lease, hold_lease
from patrec_dask.store.models import (
    Borrowed,
    TaughtModel,
    choose,
    chosen,
    file_name,
    keep_file,
    read_model_file,
)
from patrec_dask.store.out import Out

if TYPE_CHECKING:
    from distributed import Client

# Raise this when a change to the code should make archives be read again.
RECOGNITION_VERSION = 2

log = logging.getLogger(__name__)


class Job:
    """An archive, an OUT and settings that have been checked, before any work starts."""

    def __init__(self, archive: str, out: str, settings: Settings) -> None:
        self.archive, self.out = Archive(archive), Out(out)
        if self.out.location == self.archive.location:
            raise UsageError(f"{self.out.name} is the archive itself; give --out another folder.")
        self.out.refuse_if_foreign()
        self.settings = settings
        words = settings.learning.word_list
        self.word_list = read_word_list(words) if words else []
        self.borrowed = self._borrow()
        self.handprint = self._handprint()
        self.recipe = self._recipe()

    @classmethod
    def of_last_run(cls, out: Out, scheduler: str | None = None) -> "Job":
        return cls(
            out.facts()["archive"],
            out.location,
            Settings(**out.note("settings"), scheduler=scheduler),
        )

    def refuse_if_empty(self) -> None:
        """A quick look, which spares the wait for a cluster that would have nothing to do."""
        settings = self.settings
        self.archive.list(settings.include, settings.exclude, self.out.location, most=1)

    @property
    def families(self) -> list[str]:
        """The families of features to store. Always the embedding, which cannot be made later."""
        return [*dict.fromkeys(("embedding", *self.settings.recognition.features))]

    def keep_borrowed(self) -> None:
        """Put the reader and model of this run into OUT, where every worker can find them."""
        for data in self._new_files:
            keep_file(self.out, data)
        choose(self.out, self._lasting)

    def _borrow(self) -> Borrowed:
        """A tuned reader or another archive's model lasts; a reader in the settings does not."""
        self._new_files: list[bytes] = []
        self._lasting = chosen(self.out)
        if path := self.settings.learning.model:
            data = read_model_file(path)
            if file_name(data) != self._lasting.model:
                reader = TaughtModel.from_bytes(data, str(path)).reader
                self._new_files += [data, reader]
                self._lasting = Borrowed(_unless_shipped(reader), file_name(data))
        if path := self.settings.recognition.reader:
            from patrec_dask.reader.model import load_reader

            load_reader(path)
            self._new_files.append(reader := read_reader_file(path))
            return self._lasting._replace(reader=_unless_shipped(reader))
        return self._lasting

    def _handprint(self) -> str | None:
        if not (path := self.settings.recognition.handprint):
            return None
        from patrec_dask.recognise.handprint import load_handprint

        self._new_files.append(data := load_handprint(path)[1])
        return file_name(data)

    def _recipe(self) -> str:
        # Only what differs from the defaults counts, so a new setting does not outdate every page.
        choices = self.settings.recognition.model_dump(
            include={"cleaning", "layout", "normalisation"}, exclude_defaults=True
        )
        reader = self.borrowed.reader or file_name(read_reader_file(None))
        return fingerprint(RECOGNITION_VERSION, reader, self.handprint, choices)


def _unless_shipped(reader: bytes) -> str | None:
    return None if reader == read_reader_file(None) else file_name(reader)


class Run:
    def __init__(self, job: Job, client: "Client", lease: Lease, curfew: Curfew) -> None:
        self.job, self.client, self._lease = job, client, lease
        self.archive, self.out, self.settings = job.archive, job.out, job.settings
        self.reading = PageReader(
            job.settings.recognition, job.out, job.borrowed.reader, job.handprint
        )
        self.curfew = curfew
        self.seconds: dict[str, float] = {}
        self._discarded: set[str] = set()

    def discard(self, damage: DamagedError) -> None:
        """Drop a part of the store that proved damaged when read, so that it is made again."""
        if (path := damage.args[0]) in self._discarded:
            raise StoreError(
                f"{self.out.name}/{path} is damaged as soon as it is written; check the storage."
            )
        log.warning("%s is damaged, so it will be made again", path)
        self._discarded.add(path)
        remove_group(self.out, path)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        from patrec_dask.stages.runtime.dispatch import cluster_errors_explained

        self._lease.check()
        started = time.monotonic()
        with cluster_errors_explained(self.client):
            yield
        self.seconds[name] = self.seconds.get(name, 0) + time.monotonic() - started


@contextmanager
def start_run(job: Job, dashboard: bool = False) -> Iterator[Run]:
    from patrec_dask.stages.runtime.connection import connect
    from patrec_dask.stages.runtime.readiness import refuse_unfit_workers

    settings, curfew = job.settings, Curfew(job.settings)
    with _collecting_seldom(), hold_lease(job.out) as lease, connect(settings, dashboard) as client:
        if settings.scheduler or settings.cluster != "local":
            refuse_unfit_workers(client, job.archive, job.out)
        yield Run(job, client, lease, curfew)


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Each search for garbage would walk the records of millions of pages, and find none."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
