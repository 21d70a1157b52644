"""Close the run: `pages.csv`, `summary.json`, the search index and the morning's report."""

import heapq
import io
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from patrec_dask import __version__
from patrec_dask.archive.listing import OUT_MARK, Archive
from patrec_dask.archive.locations import natural_key, printable
from patrec_dask.errors import UnreadableError
from patrec_dask.export.tables import as_cell, write_table
from patrec_dask.page import CERTAIN, Finding, Status
from patrec_dask.report.morning import WorstPage, morning_report
from patrec_dask.report.pictures import as_jpeg, facsimile
from patrec_dask.search.index import update_index
from patrec_dask.stages.classify import Outcomes
from patrec_dask.stages.extract import Extraction
from patrec_dask.stages.opening import draw_page
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import each_result
from patrec_dask.stages.runtime.isolation import isolated
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.generations import Generation, generation_numbers
from patrec_dask.store.groups import MARKER, remove_group
from patrec_dask.store.out import SORTINGS, Out
from patrec_dask.store.pictures import unpack
from patrec_dask.store.sortings import NONE, Sorting
from patrec_dask.store.verdicts import Outcome, Results, verdict_path

PAGE_COLUMNS = (
    "file",
    "page",
    "status",
    "reason",
    "confidence",
    "words",
    "glyphs",
    "group",
    "duplicate_of",
    "kind",
    "kind_confidence",
)
WORST_PAGES = 6
PREVIEWS = f"{OUT_MARK}/previews"
PREVIEW_SIDE = 1100

Summary = dict[str, Any]


class Findings:
    """What the stages before have come to. Prefect would search a tuple or a dataclass through."""

    def __init__(
        self,
        extraction: Extraction,
        generation: Generation,
        outcomes: Outcomes,
        without_pdf: dict[str, str],
        sorting: Sorting | None,
    ) -> None:
        self.extraction, self.generation, self.sorting = extraction, generation, sorting
        self.without_pdf, shelf = without_pdf, extraction.catalogue.pages
        by_home = [outcomes[shard.name] for shard in shelf.shards]
        homes, places = shelf.homes.data, shelf.places.data
        self.pages = [by_home[home][place] for home, place in zip(homes, places, strict=True)]


def publish(run: Run, findings: Findings) -> Summary:
    extraction, generation, sorting = findings.extraction, findings.generation, findings.sorting
    out, catalogue = run.out, extraction.catalogue
    with run.stage("publish"):
        table = io.BytesIO()
        with io.TextIOWrapper(table, "utf-8", newline="", write_through=True) as text:
            write_table(text, PAGE_COLUMNS, _page_rows(findings))
            out.update("pages.csv", table.getvalue())
        out.keep_note(
            "published",
            {
                "generation": generation.number,
                "identity": generation.identity,
                "shards": sorted(catalogue.shards),
                "sorting": sorting and sorting.name,
            },
        )
        for older in generation_numbers(out)[:-1]:
            out.remove_tree(verdict_path(older))
        for name in set(out.children(SORTINGS)) - {MARKER, sorting and sorting.name}:
            remove_group(out, f"{SORTINGS}/{name}")
        if out.is_local:
            update_index(out)
        worst = _worst_pages(run, findings)

    summary = _summarise(run, findings)
    rated = [page for page in findings.pages if page.words]
    out.write(
        "report.html",
        morning_report(
            summary, extraction.failures, worst, rated, generation, sorting, catalogue.pages
        ).encode(),
    )
    out.write("summary.json", json.dumps(summary, indent=2, ensure_ascii=False).encode())
    return summary


def _page_rows(findings: Findings) -> Iterator[tuple[object, ...]]:
    extraction, sorting = findings.extraction, findings.sorting
    pages, kinds = extraction.catalogue.pages, [*map(as_cell, sorting.kinds if sorting else ()), ""]

    def of_stored(page: Shelved, outcome: Outcome, row: np.void) -> tuple[Any, ...]:
        status, finding, confidence, words = outcome
        group, _, kind, surety, original = row.item()
        repeated = as_cell(pages[original].entry.name) if original != NONE else None
        read = *page.entry.key, status, Finding[finding], confidence, words, page.entry.glyphs
        return *read, group + 1, repeated, kinds[kind], surety / CERTAIN if kind != NONE else None

    def place(row: tuple[Any, ...]) -> tuple[str, int]:
        return natural_key(row[0]), row[1]

    failed = (
        (f.file, f.number, Status.FAILED, as_cell(f.reason), None, 0, 0, None, None, None, None)
        for f in extraction.failures
    )
    for file, *rest in heapq.merge(
        map(of_stored, pages, findings.pages, sorting.pages if sorting else ()),
        sorted(failed, key=place),
        key=place,
    ):
        yield as_cell(file), *rest


def _summarise(run: Run, findings: Findings) -> Summary:
    extraction, generation, sorting = findings.extraction, findings.generation, findings.sorting
    pages, without_pdf = findings.pages, findings.without_pdf
    read, failed = sum(page.is_read for page in pages), len(extraction.failures)
    flags = Counter(page.finding.lower() for page in pages if Finding[page.finding])
    return {
        "version": __version__,
        "archive": printable(run.archive.name),
        "out": printable(run.out.name),
        "pages": {
            "found": len(pages) + failed,
            "read": read,
            "blank": len(pages) - read,
            "failed": failed,
            "reused": extraction.reused,
            "waiting": extraction.waiting.total(),
        },
        "flagged": dict(sorted(flags.items())),
        "passed_over": {
            printable(kind): count for kind, count in sorted(extraction.passed_over.items())
        },
        "without_pdf": {
            printable(file): printable(why) for file, why in sorted(without_pdf.items())
        },
        "words": sum(page.words for page in pages),
        "glyphs": int(extraction.catalogue.pages.column("glyphs").sum()),
        "clusters": len(generation.model.atlas) if generation.model else 0,
        "generation": generation.number,
        "classifier": {
            "accuracy": generation.scores.accuracy,
            "held_out_pages": generation.scores.pages,
            "held_out_glyphs": generation.scores.glyphs,
        },
        **(sorting.counts() if sorting else {"page_groups": 0, "duplicates": 0, "kinds": {}}),
        "remark": generation.remark,
        "formats": [*dict.fromkeys(run.settings.export)],
        "seconds": {stage: round(seconds, 2) for stage, seconds in run.seconds.items()},
    }


def _worst_pages(run: Run, findings: Findings) -> list[WorstPage]:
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
