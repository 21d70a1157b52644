"""Lay a page's bands end to end for the reader, and find the way back to the page."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from patrec_dask.imaging.arrays import as_grey
from patrec_dask.imaging.strokes import SLANT_ESTIMATES, STROKE_NORMALISERS, shear
from patrec_dask.layout.bands import Band
from patrec_dask.layout.boxes import Boxes
from patrec_dask.page import Floats, Grey, Integers
from patrec_dask.reader.strips import HEIGHT, join_lines
from patrec_dask.recognise.sheet import Sheet, warp

FOOTROOM = 1.15  # of a band's descent
SIDE_ROOM = 0.15  # of its ascent


@dataclass(frozen=True)
class Strip:
    ink: Grey  # 255 for full ink
    starts: Integers  # the column where each band starts
    stops: Integers
    # For points along the strip: column; x and y on the sheet of its top; sheet pixels a row.
    knots: Floats

    def to_sheet(self, boxes: Boxes, bands: Integers) -> Boxes:
        columns, x, y, scales = self.knots
        first, last = self.starts[bands], self.stops[bands]
        middle, *edges = (edge.clip(first, last) for edge in (boxes.x, boxes.left, boxes.right))
        top, scale = np.interp(middle, columns, y), np.interp(middle, columns, scales)
        left, right = (np.interp(edge, columns, x) for edge in edges)
        return Boxes(left, top + boxes.top * scale, right, top + boxes.bottom * scale)


def cut_strip(sheet: Sheet, bands: list[Band]) -> Strip:
    to_base = sheet.to_level(0)
    lines, knots = zip(*(_straightened(sheet, band, to_base) for band in bands), strict=True)
    ink, paper = sheet.tones
    levels = (paper - np.arange(256)) * (255 / max(paper - ink, 40))
    to_ink = levels.clip(0, 255).astype(np.uint8)
    strip, starts = join_lines(
        [_normalised(as_grey(cv2.LUT(line, to_ink)), sheet) for line in lines]
    )
    for start, own in zip(starts, knots, strict=True):
        own[0] += start
    return Strip(
        strip, starts, starts + [line.shape[1] for line in lines], np.concatenate(knots, axis=1)
    )


def _straightened(sheet: Sheet, band: Band, to_base: Floats) -> tuple[Grey, Floats]:
    scale = (band.headroom * band.ascent + FOOTROOM * band.descent) / HEIGHT
    # Sample from the smallest copy that loses nothing, as shrinking by more than half aliases.
    level = max(0, math.floor(math.log2(scale * 2.0**sheet.level) + 0.1))
    x = band.x.copy()
    x[[0, -1]] += -SIDE_ROOM * band.ascent, SIDE_ROOM * band.ascent
    columns = np.round((x - x[0]) / scale)
    columns[-1] = max(columns[-1], columns[-2] + 1)
    top = band.y - band.headroom * band.ascent
    parts = []
    for i, width in enumerate(np.diff(columns).astype(int).tolist()):
        if width:
            run, rise = (x[i + 1] - x[i]) / width, (top[i + 1] - top[i]) / width
            to_sheet = np.array([[run, 0, x[i]], [rise, scale, top[i]], [0, 0, 1]])
            parts.append(warp(sheet.pyramid[level], to_base @ to_sheet / 2**level, (width, HEIGHT)))
    return np.hstack(parts), np.array([columns, x, top, np.full(len(x), scale)])


def _normalised(line: Grey, sheet: Sheet) -> Grey:
    cleaning = sheet.cleaning
    if cleaning.slant != "none":
        line = shear(line, SLANT_ESTIMATES[cleaning.slant](line > 127))
    return STROKE_NORMALISERS[cleaning.strokes](line)
