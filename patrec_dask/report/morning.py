"""The morning's report: one page of HTML, whose size does not grow with the archive."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from patrec_dask.archive.locations import natural_key
from patrec_dask.learn.atlas import Atlas
from patrec_dask.learn.model import Model
from patrec_dask.page import PICTURE, Page
from patrec_dask.report.dendrogram import lay_out
from patrec_dask.report.pictures import as_jpeg, glyph_sheet
from patrec_dask.report.rendering import render
from patrec_dask.report.sorted_pages import contact_sheets, rescanned_pairs
from patrec_dask.store.catalogue import Failure, Shelf
from patrec_dask.store.generations import Generation
from patrec_dask.store.pictures import unpack
from patrec_dask.store.sortings import Sorting
from patrec_dask.store.verdicts import Outcome

GLYPHS_SHOWN = 7  # of each cluster
CLUSTERS_A_SHEET = 500  # browsers refuse very tall pictures
FAILURES_SHOWN = 100
LINES_SHOWN = 80


class WorstPage(NamedTuple):
    file: str
    number: int
    page: Page
    picture: bytes


def morning_report(
    summary: Mapping[str, Any],
    failures: Sequence[Failure],
    worst: Sequence[WorstPage],
    rated: Sequence[Outcome],
    generation: Generation,
    sorting: Sorting | None,
    pages: Shelf,
) -> str:
    model, confidences = generation.model, [page.confidence or 0 for page in rated]
    return render(
        "morning.html",
        **summary,
        written=datetime.now().astimezone().strftime("%d %B %Y, %H:%M %Z").lstrip("0"),
        causes=Counter(failure.reason for failure in failures).most_common(8),
        failures=sorted(failures, key=lambda f: (natural_key(f.file), f.number))[:FAILURES_SHOWN],
        worst=worst,
        lines_shown=LINES_SHOWN,
        histogram=np.histogram(confidences, 20, (0, 1))[0].tolist(),
        expected_right=np.average(confidences, weights=[page.words for page in rated])
        if rated
        else None,
        groups=contact_sheets(sorting, pages) if sorting else [],
        rescans=rescanned_pairs(sorting, pages) if sorting else [],
        scores=generation.scores,
        model=model,
        tree=model and lay_out(model.atlas),
        sheets=model and _glyph_sheets(model),
        a_sheet=CLUSTERS_A_SHEET,
        shown=GLYPHS_SHOWN,
    )


def atlas_picture(atlas: Atlas, columns: int = 32) -> bytes:
    """The most typical glyph of each cluster, on white."""
    glyphs = np.zeros((-(-len(atlas) // columns) * columns, PICTURE, PICTURE), np.uint8)
    glyphs[: len(atlas)] = unpack(
        atlas.pictures[[atlas.exemplars_of(n)[0] for n in range(len(atlas))]]
    )
    return as_jpeg(
        ~np.vstack([np.hstack([*row]) for row in np.split(glyphs, len(glyphs) // columns)]), 4096
    )


def _glyph_sheets(model: Model) -> list[bytes]:
    """A row for each cluster, from its most typical glyph to its most outlying."""
    atlas = model.atlas
    glyphs = np.zeros((len(atlas), GLYPHS_SHOWN, PICTURE, PICTURE), np.uint8)
    for cluster, row in enumerate(glyphs):
        own = atlas.exemplars_of(cluster)
        chosen = np.linspace(own[0], own[-1], min(GLYPHS_SHOWN, len(own))).round().astype(int)
        row[: len(chosen)] = unpack(atlas.pictures[chosen])
    return [
        glyph_sheet(glyphs[n : n + CLUSTERS_A_SHEET])
        for n in range(0, len(glyphs), CLUSTERS_A_SHEET)
    ]
