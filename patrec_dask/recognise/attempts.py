"""Read a scan as it lies, and try it another way only if that reads badly."""

from dataclasses import replace

import numpy as np

from patrec_dask.layout.glyphs import inked_columns
from patrec_dask.page import Scan
from patrec_dask.reader.model import Reader
from patrec_dask.reader.strips import FRAME, Kind
from patrec_dask.recognise.reading import Reading, read_sheet
from patrec_dask.recognise.sheet import Sheet, prepare, straighten
from patrec_dask.settings import Layout, Recognition

SOME_TEXT = 100  # the merit of about a line, well read
GLANCE = 4000  # columns of a strip


def read_scan(scan: Scan, settings: Recognition, reader: Reader) -> tuple[Sheet, Reading | None]:
    sheet = prepare(scan, settings.cleaning)
    best = _read_right_way_up(sheet, settings.layout, reader)
    if sheet.stretch != (1, 1):  # the tag that calls its pixels oblong may be false
        square = prepare(replace(scan, dpi=None), settings.cleaning)
        other = _read_right_way_up(square, settings.layout, reader)
        best = max(best, other, key=_sure_characters)
    if best and best.looks_foreign:
        return best.sheet, replace(best, is_mirrored=_reads_in_a_mirror(best, reader))
    merit = best.merit if best else 0
    if merit < SOME_TEXT and sheet.marks.ink.mean() > 0.03:  # light writing, as on a photograph?
        other = read_sheet(
            prepare(scan, settings.cleaning, against_the_odds=True), settings.layout, reader
        )
        if other and other.merit > 1.5 * merit + 4:
            best = other
    return (best.sheet if best else sheet), best


def _read_right_way_up(sheet: Sheet, layout: Layout, reader: Reader) -> Reading | None:
    """Read the sheet as it lies, and turn it only if it reads badly so and far better otherwise."""
    best = read_sheet(sheet, layout, reader)
    if best is None or (best.share(Kind.LATIN) > 0.6 and best.merit > 0.3 * best.evidence.sum()):
        return best
    turns = [180] if best.share(Kind.UPSIDE_DOWN) > 0.25 else []
    if sheet.marks.chains.tight_share < 0.5 and best.merit < SOME_TEXT:
        turns = [180, 90, 270]
    for degrees in turns:
        other = read_sheet(straighten(sheet.turned(degrees)), layout, reader)
        if other and other.share(Kind.LATIN) > 0.6 and other.merit > 1.5 * best.merit + 4:
            best = other
            if best.merit > SOME_TEXT:
                break
    return best


def _sure_characters(reading: Reading | None) -> int:
    return int((reading.characters.chance > 0.95).sum()) if reading else 0


def _reads_in_a_mirror(reading: Reading, reader: Reader) -> bool:
    """Show-through that is dark enough to be taken for ink looks like another script."""
    mirrored = np.ascontiguousarray(reading.strip.ink[:, :GLANCE][:, ::-1])
    inked = inked_columns(mirrored)[::FRAME]
    frames = reader.look(mirrored, np.zeros(1, np.int64))
    return bool(inked.any() and frames.kinds[inked, Kind.LATIN].mean() > 0.75)
