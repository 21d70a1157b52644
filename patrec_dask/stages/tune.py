"""Tune the reader on what was taught: named clusters, corrected lines and transcriptions."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from patrec_dask.archive.listing import Archive
from patrec_dask.errors import UnreadableError, UsageError
from patrec_dask.learn.corrections import Correction, corrected
from patrec_dask.page import CERTAIN, Box, Mask
from patrec_dask.reader import SHIPPED_WEIGHTS, read_reader_file
from patrec_dask.reader.lines import CutLine
from patrec_dask.settings import fingerprint
from patrec_dask.stages.opening import PageReader, cut_lines
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import each_result
from patrec_dask.stages.runtime.isolation import isolated
from patrec_dask.stages.runtime.progress import progress
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.labels import Labels
from patrec_dask.store.models import choose, keep_file, keep_weights, kept_file, kept_weights
from patrec_dask.store.published import Published
from patrec_dask.store.verdicts import Results

MOST_PAGES = 150  # without lines of their own typed; more adds little
TRUSTED = 0.6 * CERTAIN
HELD_OUT = 12  # one line in so many

log = logging.getLogger(__name__)


class Lines:
    def __init__(self, training: list[CutLine], held_out: list[CutLine]) -> None:
        self.training, self.held_out = training, held_out


class _Page(NamedTuple):
    shelved: Shelved
    typed: Sequence[Correction]


def gather_lines(run: Run) -> Lines:
    """The archive's other pages come too, as they were read, so that the reader keeps its skill."""
    with run.stage("gather"):
        published, labels = Published(run.out.location), Labels.load(run.out)
        model = published.generation.model
        if not model or not (labels.in_force or run.job.borrowed.model):
            raise UsageError(
                f"{run.out.name} has no labels to tune on; teach it with `patrec label`."
            )
        pages = [
            _Page(
                page,
                [
                    Correction(Box(*m.place[2:]), m.label.text)
                    for m in marks
                    if m.label.kind == "line"
                ],
            )
            for page in published.catalogue.pages
            if page.entry.shapes
            for marks in [labels.by_page.get((page.entry.checksum, page.entry.number), [])]
        ]
        pages.sort(key=lambda page: (not page.typed, fingerprint(page.shelved.entry.key)))
        pages = pages[: MOST_PAGES + sum(bool(page.typed) for page in pages)]
        is_usable = (model.names.is_taught | ~model.atlas.is_unknown_script) & ~model.names.is_split
        shared = run.archive, published.results, is_usable, run.reading, run.settings.page_seconds
        found = {}
        with progress("Cutting lines", len(pages), "pages") as advance:
            for page, lines in each_result(run.client, _lines_of, pages, *shared):
                found[page.shelved] = lines
                advance(1)
    lines = [line for page in pages for line in found[page.shelved]]
    if len(lines) < HELD_OUT:
        raise UsageError(
            f"Only {len(lines)} lines are taught; name more clusters or correct more lines."
        )
    return Lines(
        [line for n, line in enumerate(lines, 1) if n % HELD_OUT], lines[HELD_OUT - 1 :: HELD_OUT]
    )


def tune_reader(run: Run, lines: Lines, steps: int) -> str:
    """Choose the tuned reader if it does no worse on the held-out lines. Says which happened."""
    from patrec_dask.reader.model import Reader
    from patrec_dask.reader.training.tuning import error_rate, tune

    out, name = run.out, run.job.borrowed.reader
    current = kept_file(out, name) if name else read_reader_file(None)
    weights = (name and kept_weights(out, name)) or SHIPPED_WEIGHTS.read_bytes()
    log.info("Tuning the reader on %s stretches of text", f"{len(lines.training):,}")
    tuned = tune(weights, Reader(current).caution, lines.training, steps)
    before, after = (error_rate(reader, lines.held_out) for reader in (current, tuned.reader))
    result = f"on held-out taught lines its CER is {after:.2%}, and the old one's {before:.2%}"
    if after > before:
        return f"The tuned reader is not used: {result}."
    name = keep_file(out, tuned.reader)
    keep_weights(out, name, tuned.weights)
    choose(out, run.job.borrowed._replace(reader=name))
    return f"The tuned reader is now in use: {result}."


def _lines_of(
    page: _Page,
    archive: Archive,
    results: Results,
    is_usable: Mask,
    reading: PageReader,
    seconds: float,
) -> list[CutLine]:
    shard = results.shard(page.shelved.shard)
    final, first_row = (
        shard.final_page(page.shelved.place),
        shard.stored.rows(page.shelved.place).start,
    )
    is_trusted = is_usable[final.clusters] & (final.page.glyphs["confidence"] >= TRUSTED)
    # Typed lines are known by the certainty that correcting gives them.
    from_left = np.argsort(final.rows)
    plain = replace(
        final.page,
        glyphs=final.page.glyphs[from_left],
        spellings=[final.page.spellings[row] for row in from_left],
    )
    plain.glyphs["confidence"] = CERTAIN - 1
    typed, order = corrected(plain, {}, page.typed)
    is_trusted = is_trusted[from_left][order] | (typed.glyphs["confidence"] == CERTAIN)
    final = final._replace(page=typed, rows=final.rows[from_left][order])
    with suppress(UnreadableError):
        return isolated(seconds, cut_lines, archive, final, first_row, is_trusted, reading)
    return []
