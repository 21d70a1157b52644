"""What the application has open: the newest results, the labels, some scans, and any run."""

import io
import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, lru_cache

import numpy as np
from PIL import Image

from patrec_dask.archive.listing import Archive
from patrec_dask.errors import PatrecError, UsageError
from patrec_dask.report.pictures import facsimile
from patrec_dask.stages.opening import draw_page
from patrec_dask.stages.runtime.isolation import isolated
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.labels import Label, Labels, label_files, read_label_file
from patrec_dask.store.out import Out
from patrec_dask.store.pictures import unpack
from patrec_dask.store.published import Published
from patrec_dask.store.verdicts import find_outcomes
from patrec_dask.teaching.naming import Classroom

SCAN_SIDE = 3600
SCAN_SECONDS = 60


class Edition:
    """The results of one run."""

    def __init__(self, out: Out) -> None:
        self.published = Published(out.location)
        self.classroom = Classroom(self.published.generation)
        self.pages = {(p.entry.checksum, p.entry.number): p for p in self.published.catalogue.pages}

    def page(self, checksum: str, number: int) -> Shelved:
        if (checksum, number) not in self.pages:
            raise UsageError("That page is no longer in the archive.")
        return self.pages[checksum, number]

    @cached_property
    def worst_first(self) -> list[tuple[float, Shelved]]:
        outcomes = find_outcomes(self.published.out, self.published.number)
        rated = (
            (own[page.place].confidence, page)
            for page in self.pages.values()
            if (own := outcomes.get(page.shard))
        )
        return sorted((confidence, page) for confidence, page in rated if confidence is not None)


class Desk:
    def __init__(self, location: str) -> None:
        self.out = Out.existing(location)
        self._lock = threading.Lock()
        self._note, self._edition = self.out.note("published"), Edition(self.out)
        self._label_files: dict[str, list[Label]] = {}
        self._decoder = ThreadPoolExecutor(1)  # one thread, so one child process
        self._run: subprocess.Popen[bytes] | None = None
        self._run_log = tempfile.TemporaryFile()  # noqa: SIM115
        self.scan = lru_cache(maxsize=12)(self._scan)

    @property
    def edition(self) -> Edition:
        with self._lock:
            if (note := self.out.note("published")) != self._note:
                self._note, self._edition = note, Edition(self.out)
            return self._edition

    @property
    def labels(self) -> Labels:
        """Other tabs and other programs add to them too."""
        with self._lock:
            known = self._label_files
            self._label_files = {
                n: known.get(n) or read_label_file(self.out, n) for n in label_files(self.out)
            }
            return Labels(label for labels in self._label_files.values() for label in labels)

    def start_run(self) -> None:
        with self._lock:
            if not self._run or self._run.poll() is not None:
                self._run_log.seek(0)
                self._run_log.truncate()
                command = [sys.executable, "-P", "-m", "patrec_dask", "apply", self.out.location]
                self._run = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=self._run_log, stderr=self._run_log
                )

    def run_state(self) -> dict[str, object]:
        status = self._run.poll() if self._run else 0
        log = self._run_log.fileno()
        lines = (
            os.pread(log, 4000, max(0, os.fstat(log).st_size - 4000))
            .decode(errors="replace")
            .splitlines()
        )
        return {
            "running": status is None,
            "failed": status not in (None, 0, 3),
            "message": "".join(lines[-1:]),
        }

    def _scan(self, page: Shelved) -> Image.Image:
        """The page itself; or its stored glyphs in their places, if it is out of reach."""
        with suppress(PatrecError):
            archive = Archive(self.out.facts()["archive"])
            drawn = self._decoder.submit(
                isolated, SCAN_SECONDS, draw_page, archive, page.entry, SCAN_SIDE
            )
            return Image.open(io.BytesIO(drawn.result())).copy()
        shard = self.edition.published.results.shard(page.shard)
        final = shard.final_page(page.place)
        return Image.fromarray(
            np.asarray(facsimile(final.page, unpack(shard.stored.pictures[final.rows])))
        )
