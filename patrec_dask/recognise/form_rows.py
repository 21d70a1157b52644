"""Set what was read of a form, printed or written, in rows; and record it as a page."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from patrec_dask.layout.boxes import Boxes
from patrec_dask.page import (
    BOX,
    DOUBTFUL_PAGE,
    LINE,
    REGION,
    Finding,
    Floats,
    Grey,
    Page,
    RegionKind,
    Scan,
    Table,
    enclosing_boxes,
    make_table,
)
from patrec_dask.recognise.page import Recognised, in_source
from patrec_dask.recognise.sheet import Sheet, moved


class Stretch(NamedTuple):
    """Glyphs that stay together on one line, with their boxes on the sheet."""

    glyphs: Table
    pictures: Grey
    embeddings: Grey
    place: tuple[float, float]  # a space parts it from a run whose place it does not nearly meet
    is_print: bool


def in_rows(runs: list[Stretch]) -> list[list[Stretch]]:
    """Down the page, and each from the left."""
    x, y, _, height = np.array(
        [enclosing_boxes(run.glyphs, np.zeros(1, np.int64))[0] for run in runs]
    ).T
    middles, rows = y + height / 2, list[list[int]]()
    for run in np.argsort(middles, kind="stable").tolist():
        row = rows[-1] if rows else []
        if row and middles[run] - middles[row].mean() < 0.65 * max(height[row].mean(), height[run]):
            row.append(run)
        else:
            rows.append([run])
    return [[runs[n] for n in sorted(row, key=lambda n: x[n])] for row in rows]


def recorded(rows: list[list[Stretch]], sheet: Sheet, scan: Scan) -> Recognised:
    runs, (height, width) = [run for row in rows for run in row], scan.pixels.shape[:2]
    glyphs = np.concatenate([run.glyphs for run in runs])
    sizes = np.array([len(run.glyphs) for run in runs])
    glyphs["line"] = np.repeat(np.arange(len(rows)), [*map(len, rows)]).repeat(sizes)
    starts_word = np.diff(glyphs["word"], prepend=-1) != 0
    starts_word[sizes.cumsum() - sizes] = [
        s for row in rows for s in (True, *(_are_apart(*pair) for pair in pairwise(row)))
    ]
    glyphs["word"] = starts_word.cumsum() - 1

    x, y, across, down = enclosing_boxes(
        glyphs, np.flatnonzero(np.diff(glyphs["line"], prepend=-1))
    ).T
    ends = [
        moved(np.column_stack([end, y + down]), sheet.to_source).clip(0, (width - 1, height - 1))
        for end in (x, x + across)
    ]
    ascents: Floats = down * np.hypot(*sheet.to_source[:2, 1])
    lines = make_table(LINE, np.column_stack([0 * x, *ends, ascents]).round())
    on_sheet = Boxes.from_stats(np.column_stack([glyphs[edge] for edge in BOX]))
    for edge, values in zip(
        BOX, in_source(on_sheet, sheet.to_source, width, height).T, strict=True
    ):
        glyphs[edge] = values
    region = make_table(
        REGION, np.append(RegionKind.TABLE, enclosing_boxes(glyphs, np.zeros(1, np.int64)))
    )
    page = Page(width, height, region, lines, glyphs)
    page.finding = Finding.DOUBTFUL if (page.confidence or 0) < DOUBTFUL_PAGE else Finding.NONE
    pictures, embeddings = (np.concatenate([run[column] for run in runs]) for column in (1, 2))
    return replace(
        Recognised.of_own_text(page), pictures=pictures, embeddings=embeddings, sheet=sheet
    )


def _are_apart(before: Stretch, after: Stretch) -> bool:
    """An empty box, or as much room on a rule, is a space."""
    room = min(run.place[1] - run.place[0] for run in (before, after))
    return before.is_print or after.is_print or after.place[0] - before.place[1] > 0.6 * room
