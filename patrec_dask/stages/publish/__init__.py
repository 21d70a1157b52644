"""Close the run: `pages.csv`, `summary.json`, the search index and the morning's report."""

import json
from collections import Counter
from typing import Any

from patrec_dask import __version__
from patrec_dask.archive.locations import printable
from patrec_dask.page import Finding
from patrec_dask.report.morning import morning_report
from patrec_dask.search.index import update_index
from patrec_dask.stages.publish.findings import Findings
from patrec_dask.stages.publish.table import pages_table
from patrec_dask.stages.publish.worst import worst_pages
from patrec_dask.stages.run import Run
from patrec_dask.store.generations import generation_numbers
from patrec_dask.store.groups import MARKER, remove_group
from patrec_dask.store.out import SORTINGS
from patrec_dask.store.verdicts import verdict_path

Summary = dict[str, Any]


def publish(run: Run, findings: Findings) -> Summary:
    extraction, generation, sorting = findings.extraction, findings.generation, findings.sorting
    out, catalogue = run.out, extraction.catalogue
    with run.stage("publish"):
        out.update("pages.csv", pages_table(findings))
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
        worst = worst_pages(run, findings)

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
