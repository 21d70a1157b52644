"""`pages.csv`: a row for each page."""

import heapq
import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from patrec_dask.archive.locations import natural_key
from patrec_dask.export.tables import as_cell, write_table
from patrec_dask.page import CERTAIN, Finding, Status
from patrec_dask.stages.publish.findings import Findings
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.sortings import NONE
from patrec_dask.store.verdicts import Outcome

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


def pages_table(findings: Findings) -> bytes:
    table = io.BytesIO()
    with io.TextIOWrapper(table, "utf-8", newline="", write_through=True) as text:
        write_table(text, PAGE_COLUMNS, _page_rows(findings))
        return table.getvalue()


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
