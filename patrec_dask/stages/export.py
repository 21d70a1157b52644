"""Export: write each document's files, where they are missing or out of date."""

from collections.abc import Sequence
from typing import NamedTuple

from patrec_dask import __version__
from patrec_dask.archive.listing import Archive
from patrec_dask.errors import UnreadableError
from patrec_dask.export.document import Document
from patrec_dask.export.formats import FORMATS, file_name, file_names, write_from_store
from patrec_dask.settings import fingerprint
from patrec_dask.stages.opening import write_pdf
from patrec_dask.stages.plan import SHARD_PAGES, batches
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import each_result, thread_count
from patrec_dask.stages.runtime.isolation import isolated
from patrec_dask.stages.runtime.progress import progress
from patrec_dask.store.catalogue import Catalogue, Shelved
from patrec_dask.store.generations import Generation
from patrec_dask.store.out import Out
from patrec_dask.store.verdicts import Results

# For each format and file: the fingerprint of what was written, and the number of its pages.
Ledger = dict[str, dict[str, tuple[str, int]]]
_UNDER_WAY = ""


class Due(NamedTuple):
    pages: list[Shelved]
    formats: list[str]
    signature: str


def export(run: Run, catalogue: Catalogue, generation: Generation) -> dict[str, str]:
    """Gives the files of which no PDF could be made, each with the reason."""
    with run.stage("export"):
        ledger: Ledger = run.out.note("exports")
        due = _settle_accounts(run, catalogue, generation, ledger)
        run.out.keep_note("exports", ledger)

        model = f"reader {run.job.recipe}, generation {generation.number}"
        shared = run.archive, run.out, generation.number, model, run.settings.page_seconds
        tasks = batches(due, 2 * SHARD_PAGES, thread_count(run.client))
        failures: dict[str, str] = {}
        with progress("Writing", len(due), "files") as advance:
            for batch, failed in each_result(run.client, _export_documents, tasks, *shared):
                failures |= failed
                for pages, formats, signature in batch:
                    entry = pages[0].entry
                    for form in formats:
                        if not (form == "pdf" and entry.file in failed):
                            ledger[form][entry.file] = signature, entry.page_count
                advance(len(batch))
        run.out.keep_note("exports", ledger)
        return failures


def _settle_accounts(
    run: Run, catalogue: Catalogue, generation: Generation, ledger: Ledger
) -> list[Due]:
    """Remove the files of pages that are gone, and enter what is due in the ledger.

    A format that this run was not asked for is kept up to date where its files still lie.
    """
    out, documents = run.out, {pages[0].entry.file: pages for pages in catalogue.documents()}
    identity = __version__, run.job.recipe, generation.identity
    due = {
        file: Due(
            pages,
            [],
            fingerprint(identity, pages[0].entry.checksum, [p.entry.number for p in pages]),
        )
        for file, pages in documents.items()
    }
    for form in FORMATS:
        is_wanted = form in run.settings.export
        if not is_wanted and form not in ledger:
            continue
        accounts, present = (
            ledger.setdefault(form, {}),
            {f"{form}/{name}" for name in out.files(form)},
        )
        for file, (signature, page_count) in list(accounts.items()):
            if file not in due or signature != due[file].signature:
                numbers = [page.entry.number for page in documents.get(file, ())]
                written = file_names(form, file, range(1, page_count + 1))
                for name in written - file_names(form, file, numbers):
                    out.remove(name)
                if not numbers:
                    del accounts[file]
        for file, (pages, formats, signature) in due.items():
            names = file_names(form, file, [page.entry.number for page in pages])
            exists = [out.storable(name) in present for name in names]
            is_current = file in accounts and accounts[file][0] == signature
            if not (is_current and all(exists)) if is_wanted else not is_current and any(exists):
                formats.append(form)
                accounts[file] = _UNDER_WAY, pages[0].entry.page_count
    return [document for document in due.values() if document.formats]


def _export_documents(
    batch: Sequence[Due],
    archive: Archive,
    out: Out,
    generation: int,
    model: str,
    page_seconds: float,
) -> dict[str, str]:
    results, failures = Results(out, generation), {}
    for pages, formats, _ in batch:
        document = Document(pages, results, model)
        write_from_store(document, formats, out)
        if "pdf" in formats:
            try:
                isolated(page_seconds * (1 + len(pages) / 10), write_pdf, archive, document, out)
            except UnreadableError as error:
                out.remove(file_name("pdf", document.file))
                failures[document.file] = str(error)
    return failures
