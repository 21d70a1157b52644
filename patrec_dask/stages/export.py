"""Export: write each document's files, where they are missing or out of date."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from patrec_dask.archive.listing import Archive
from patrec_dask.errors import UnreadableError
from patrec_dask.export.document import Document
from patrec_dask.export.formats import FORMATS, file_name, write_from_store
from patrec_dask.stages.due.accounts import Audit
from patrec_dask.stages.extract import Extraction
from patrec_dask.stages.opening import write_pdf
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import batches, each_result, thread_count
from patrec_dask.stages.runtime.isolation import isolated
from patrec_dask.stages.runtime.progress import progress
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.generations import Generation
from patrec_dask.store.ledger import Ledger
from patrec_dask.store.out import Out
from patrec_dask.store.verdicts import Results

DOCUMENTS_A_TASK = 128


class Due(NamedTuple):
    pages: list[Shelved]
    formats: list[str]


def export(run: Run, extraction: Extraction, generation: Generation) -> dict[str, str]:
    """Gives the files of which no PDF could be made, each with the reason."""
    with run.stage("export"):
        ledger, audit = Ledger(run.out), Audit(run, extraction, generation)
        ledger.enter(audit.accounts(ledger), run.settings.export)

        def work_of(document: int) -> Due:
            rows = range(*audit.documents[document].tolist())
            pages = [extraction.catalogue.pages[row] for row in rows]
            return Due(pages, [*compress(FORMATS, audit.is_due[document].tolist())])

        due = np.flatnonzero(audit.is_due.any(axis=1)).data
        groups = batches(due, DOCUMENTS_A_TASK, thread_count(run.client))
        tasks = ([*map(work_of, group)] for group in groups)
        model = f"reader {run.job.recipe}, generation {generation.number}"
        shared = run.archive, run.out, generation.number, model, run.settings.page_seconds
        failures: dict[str, str] = {}
        with progress("Writing", len(due), "files") as advance:
            for batch, failed in each_result(run.client, _export_documents, tasks, *shared):
                failures |= failed
                advance(len(batch))
        ledger.settle(failures)
        return failures


def _export_documents(
    batch: Sequence[Due],
    archive: Archive,
    out: Out,
    generation: int,
    model: str,
    page_seconds: float,
) -> dict[str, str]:
    results, failures = Results(out, generation), {}
    for pages, formats in batch:
        document = Document(pages, results, model)
        write_from_store(document, formats, out)
        if "pdf" in formats:
            try:
                isolated(page_seconds * (1 + len(pages) / 10), write_pdf, archive, document, out)
            except UnreadableError as error:
                out.remove(file_name("pdf", document.file))
                failures[document.file] = str(error)
    return failures
