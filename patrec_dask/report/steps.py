"""A picture of each step in the reading of one page."""

import io
from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

from patrec_dask.imaging.arrays import as_grey
from patrec_dask.layout.gutters import Parts
from patrec_dask.page import BOX, Grey, Page, RegionKind, Scan
from patrec_dask.reader.model import load_reader
from patrec_dask.reader.strips import GAP, HEIGHT
from patrec_dask.recognise.attempts import read_scan
from patrec_dask.recognise.page import record
from patrec_dask.recognise.reading import Reading
from patrec_dask.settings import Recognition

_BLUE, _RED, _GREEN, _AMBER = (31, 110, 190), (210, 40, 30), (30, 150, 70), (235, 150, 0)


def steps(scan: Scan, settings: Recognition) -> Iterator[tuple[str, bytes]]:
    """File names and their contents, in the order of the steps."""
    sheet, reading = read_scan(scan, settings, load_reader(settings.reader))
    page = record(scan, sheet, reading, settings).page
    yield "1-source.png", _png(scan.pixels)
    yield "2-cleaned.png", _png(sheet.grey)
    yield "3-ink.png", _png(as_grey(~sheet.marks.ink * 255))
    if reading:
        yield "4-lines.png", _png(_lines(reading))
        yield "5-reader-input.png", _png(_reader_input(reading))
    yield "6-glyphs.png", _png(_glyphs(scan, page))
    yield "7-regions.png", _png(_regions(scan, page))
    yield "8-text.txt", page.text.encode()


def _lines(reading: Reading) -> Grey:
    """Bands in green, or red if they were not text; gutters in blue, or amber within tables."""
    canvas = _faded(reading.sheet.grey)
    for band, is_text in zip(reading.survey.bands, reading.is_text, strict=True):
        x, y = np.append(band.x, band.x[::-1]), np.append(band.y - band.ascent, band.y[::-1])
        cv2.polylines(
            canvas,
            [np.column_stack([x, y]).round().astype(np.int32)],
            True,
            _GREEN if is_text else _RED,
        )
    for gutter in reading.survey.gutters:
        ends = (int(gutter.x), int(gutter.top)), (int(gutter.x), int(gutter.bottom))
        cv2.line(canvas, *ends, _AMBER if gutter.parts is Parts.CELLS else _BLUE, 2)
    return canvas


def _reader_input(reading: Reading) -> Grey:
    lines = np.split(~reading.strip.ink, reading.strip.starts[1:] - GAP // 2, axis=1)
    canvas = np.full((len(lines), HEIGHT + 3, max(line.shape[1] for line in lines)), 210, np.uint8)
    for row, line in zip(canvas, lines, strict=True):
        row[:HEIGHT, : line.shape[1]] = line
    return canvas.reshape(-1, canvas.shape[2])


def _glyphs(scan: Scan, page: Page) -> Grey:
    """Words take turns in blue and green; a doubtful glyph is red."""
    canvas = _faded(scan.pixels)
    for word, confidence, *box in page.glyphs[["word", "confidence", *BOX]].tolist():
        cv2.rectangle(canvas, box, _RED if confidence < 700 else (_BLUE, _GREEN)[word % 2])
    return canvas


def _regions(scan: Scan, page: Page) -> Grey:
    canvas, pen = _faded(scan.pixels), max(1, max(page.width, page.height) // 900)
    for line in page.text_lines:
        cv2.line(canvas, line.baseline[:2], line.baseline[2:], _GREEN, pen)
    for number, (kind, x, y, width, height) in enumerate(page.regions.tolist(), 1):
        cv2.rectangle(
            canvas, (x, y, width, height), _AMBER if kind == RegionKind.PICTURE else _BLUE, pen
        )
        name = f"{number} {RegionKind(kind).name.lower().replace('_', ' ')}"
        cv2.putText(
            canvas,
            name,
            (x, max(y - 2 * pen, 12 * pen)),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.5 * pen,
            _RED,
            pen,
        )
    return canvas


def _faded(pixels: Grey) -> Grey:
    faded = pixels // 2 + 127
    return faded if faded.ndim == 3 else np.repeat(faded[..., None], 3, axis=2)


def _png(pixels: Grey) -> bytes:
    Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG", compress_level=1)
    return stream.getvalue()
