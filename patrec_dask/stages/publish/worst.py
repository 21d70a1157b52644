"""The pages that read worst, each with a picture for the report."""

import heapq
from contextlib import suppress

import numpy as np

from patrec_dask.archive.listing import OUT_MARK, Archive
from patrec_dask.errors import UnreadableError
from patrec_dask.page import Finding
from patrec_dask.report.morning import WorstPage
from patrec_dask.report.pictures import as_jpeg, facsimile
from patrec_dask.stages.opening import draw_page
from patrec_dask.stages.publish.findings import Findings
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import each_result
from patrec_dask.stages.runtime.isolation import isolated
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.out import Out
from patrec_dask.store.pictures import unpack
from patrec_dask.store.verdicts import Results

WORST_PAGES = 6
PREVIEWS = f"{OUT_MARK}/previews"
PREVIEW_SIDE = 1100


def worst_pages(run: Run, findings: Findings) -> list[WorstPage]:
    def badness(row: int) -> float:
        outcome = findings.pages[row]
        return max(1 - (outcome.confidence or 1), 0.5 * (outcome.finding != Finding.NONE.name))

    extraction, generation = findings.extraction, findings.generation
    pages = extraction.catalogue.pages
    scanned = np.flatnonzero(~pages.with_finding(Finding.BORN_DIGITAL)).data
    read = (row for row in scanned if findings.pages[row].is_read)
    worst = [pages[row] for row in heapq.nlargest(WORST_PAGES, read, key=badness)]
    for name in set(run.out.children(PREVIEWS)) - {_preview_name(page) for page in worst}:
        run.out.remove(f"{PREVIEWS}/{name}")
    # A run that had no page to read opens no scan for its report either.
    archive = run.archive if extraction.reused < len(extraction.catalogue.pages) else None
    shared = archive, run.out, generation.number, run.settings.page_seconds
    shown = dict(each_result(run.client, _show_page, worst, *shared))
    return [shown[page] for page in worst]


def _show_page(
    shelved: Shelved, archive: Archive | None, out: Out, generation: int, seconds: float
) -> WorstPage:
    shard = Results(out, generation).shard(shelved.shard)
    final, name = shard.final_page(shelved.place), f"{PREVIEWS}/{_preview_name(shelved)}"
    picture = out.read(name)
    if not picture and archive:
        with suppress(UnreadableError):
            picture = isolated(seconds, draw_page, archive, shelved.entry, PREVIEW_SIDE)
            out.write(name, picture)
    picture = picture or as_jpeg(
        facsimile(final.page, unpack(shard.stored.pictures[final.rows])), PREVIEW_SIDE
    )
    return WorstPage(shelved.entry.file, shelved.entry.number, final.page, picture)


def _preview_name(page: Shelved) -> str:
    return f"{page.entry.checksum[:20]}-{page.entry.number}.jpg"
