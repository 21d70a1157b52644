"""PDF files, through PDFium. A scanned page is drawn at its image's own resolution."""

import math
from contextlib import closing
from dataclasses import dataclass, field
from typing import IO

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from patrec_dask.archive import limits
from patrec_dask.archive.pdf_text import own_text
from patrec_dask.errors import UnreadableError
from patrec_dask.page import Page, Scan

POINTS_AN_INCH = 72
DRAWING_DPI = 300  # for pages that have no resolution of their own
DRAWING_PIXELS = 100_000_000
PAGES_AN_OPENING = 64  # PDFium keeps every stream that it has read until the file is closed
_HIDDEN = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


@dataclass
class Contents:
    """What a page is made of. Shares are of the page's area."""

    image_share: float = 0
    text_share: float = 0  # of visible text that no later picture of the page's size covers
    curve_segments: int = 0
    visible_text: list[tuple[float, float, float, float]] = field(default_factory=list)
    has_text: bool = False
    has_buried_text: bool = False  # under the scan, where some OCR programs put theirs
    dpi: tuple[float, float] | None = None  # of the finest large image, on the unturned page

    @property
    def is_born_digital(self) -> bool:
        """Is the text the page's matter, rather than a stamp on a scan or on drawn letters?"""
        if self.image_share > 0.6:
            return self.text_share > 0.12
        if self.image_share > 0.1 or self.curve_segments > 1000:
            return self.text_share > 0.04
        return self.text_share > 0


class PdfFile:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._pages_opened = stream, 0
        try:
            self.pdf = pdfium.PdfDocument(stream)
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                remedy = "save a copy without one, as `qpdf --decrypt --password=...` does"
                raise UnreadableError(f"password required; {remedy}") from error
            remedy = "restore it from a backup, or try to mend it with qpdf"
            raise UnreadableError(f"damaged PDF, no pages can be found; {remedy}") from error

    def __len__(self) -> int:
        return len(self.pdf)

    def decode(self, number: int, colour: bool = False) -> Scan | Page:
        """The page's pixels, or its own text if it was born digital."""
        with self.page(number) as page:
            contents = survey_page(page)
            size = _size_in_pixels(page, contents)
            text = own_text(page, *size) if contents.is_born_digital else None
            return text or _draw(page, *size, colour)

    def draw(self, number: int, colour: bool = False) -> Scan:
        """The page's pixels, however it was made."""
        with self.page(number) as page:
            return _draw(page, *_size_in_pixels(page, survey_page(page)), colour)

    def page(self, number: int) -> closing[pdfium.PdfPage]:
        self._pages_opened += 1
        if self._pages_opened % PAGES_AN_OPENING == 0:
            self.pdf.close()
            self.pdf = pdfium.PdfDocument(self._stream)
        return closing(self.pdf[number - 1])


def survey_page(page: pdfium.PdfPage) -> Contents:
    contents = Contents()
    area = math.prod(page.get_size())
    for item in page.get_objects():
        if item.type == raw.FPDF_PAGEOBJ_PATH:
            contents.curve_segments += raw.FPDFPath_CountSegments(item)
        elif item.type == raw.FPDF_PAGEOBJ_TEXT:
            contents.has_text = True
            if raw.FPDFTextObj_GetTextRenderMode(item) not in _HIDDEN:
                left, bottom, right, top = _outer_matrix(item).on_rect(*item.get_bounds())
                contents.text_share += (right - left) * (top - bottom) / area
                contents.visible_text.append((left, bottom, right, top))
        elif item.type == raw.FPDF_PAGEOBJ_IMAGE:
            _add_image(contents, item, area)
    return contents


def _add_image(contents: Contents, image: pdfium.PdfImage, page_area: float) -> None:
    width, height = image.get_px_size()
    limits.check_pixels(width, height)
    a, b, c, d, _, _ = image.get_matrix().multiply(_outer_matrix(image)).get()
    share = abs(a * d - b * c) / page_area
    contents.image_share += share
    if share > 0.6:
        contents.has_buried_text |= bool(contents.visible_text)
        contents.text_share, contents.visible_text = 0, []
    if share > 0.01:
        dpi = POINTS_AN_INCH * width / math.hypot(a, b), POINTS_AN_INCH * height / math.hypot(c, d)
        dpi = dpi[::-1] if abs(b) > abs(a) else dpi
        contents.dpi = max(dpi, contents.dpi or dpi, key=math.prod)


def _outer_matrix(item: pdfium.PdfObject) -> pdfium.PdfMatrix:
    """From the form that holds an object to the page."""
    matrix = pdfium.PdfMatrix()
    while item := item.container:
        matrix = matrix.multiply(item.get_matrix())
    return matrix


def _size_in_pixels(page: pdfium.PdfPage, contents: Contents) -> tuple[int, int]:
    width, height = (side / POINTS_AN_INCH for side in page.get_size())
    across = down = min(DRAWING_DPI, math.sqrt(DRAWING_PIXELS / (width * height)))
    if contents.dpi and contents.image_share > 0.6 and contents.curve_segments < 1000:
        across, down = contents.dpi[::-1] if page.get_rotation() % 180 else contents.dpi
    elif contents.dpi:
        across = down = max(across, min(*contents.dpi, 2 * across))
    size = max(1, round(width * across)), max(1, round(height * down))
    limits.check_pixels(*size)
    return size


def _draw(page: pdfium.PdfPage, width: int, height: int, colour: bool) -> Scan:
    form = raw.FPDFBitmap_BGR if colour else raw.FPDFBitmap_Gray
    bitmap = pdfium.PdfBitmap.new_native(width, height, form)
    bitmap.to_numpy().fill(255)
    raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, raw.FPDF_ANNOT)
    pixels = bitmap.to_numpy()
    across, down = page.get_size()
    dpi = POINTS_AN_INCH * width / across, POINTS_AN_INCH * height / down
    return Scan(np.array(pixels[..., ::-1] if colour else pixels.reshape(height, width)), dpi)
