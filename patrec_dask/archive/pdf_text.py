"""A born-digital PDF page's own text, as the record that reading a scan would give."""

import ctypes
import unicodedata

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from patrec_dask.page import (
    CERTAIN,
    GLYPH,
    LINE,
    REGION,
    Finding,
    Floats,
    Page,
    RegionKind,
    enclosing_boxes,
    make_table,
)

_BROKEN_WORD = "\x02\ufffe"  # PDFium's marks for a hyphen that ends a line


def own_text(page: pdfium.PdfPage, width: int, height: int) -> Page | None:
    """None if the page's fonts do not say what their letters are."""
    text = page.get_textpage()
    rows: list[tuple[float, ...]] = []
    line = word = unmapped = 0
    x, y = ctypes.c_double(), ctypes.c_double()
    for index, character in _characters(text):
        if character.isspace():
            word += 1
            line += character in "\r\n"
            continue
        is_hyphen = character in _BROKEN_WORD
        if not is_hyphen and unicodedata.category(character) in ("Cc", "Cs", "Co", "Cn"):
            unmapped += 1
            continue
        unmapped += raw.FPDFText_HasUnicodeMapError(text, index) == 1
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        code = ord("-" if is_hyphen else character)
        rows.append((line, word, code, x.value, y.value, *text.get_charbox(index)))
        line, word = line + is_hyphen, word + is_hyphen
    if not rows or unmapped > 0.2 * len(rows):
        return None
    return _as_page(np.array(rows), to_pixels(page, width, height), width, height)


def _characters(text: pdfium.PdfTextPage) -> list[tuple[int, str]]:
    """Characters with their indexes; PDFium gives the rarer ones as two UTF-16 halves."""
    characters: list[tuple[int, str]] = []
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        if 0xDC00 <= code < 0xE000 and characters and "\ud800" <= characters[-1][1] < "\udc00":
            first, half = characters.pop()
            characters.append((first, chr(0x10000 + (ord(half) - 0xD800 << 10) + code - 0xDC00)))
        else:
            characters.append((index, chr(min(code, 0x10FFFF))))
    return characters


def to_pixels(page: pdfium.PdfPage, width: int, height: int) -> Floats:
    """The (3, 2) matrix that takes rows of x, y, 1 on the PDF page to pixels."""
    converter = pdfium.PdfPosConv(page, (0, 0, width, height, 0))
    corners = [(0, 0), (width, 0), (0, height)]
    on_page = [(*converter.to_page(*corner), 1) for corner in corners]
    return np.asarray(np.linalg.solve(on_page, corners), np.float64)


def _as_page(rows: Floats, matrix: Floats, width: int, height: int) -> Page:
    line, word = (np.unique(rows[:, column], return_inverse=True)[1] for column in (0, 1))
    origin, corner, opposite = (rows[:, c : c + 2] @ matrix[:2] + matrix[2] for c in (3, 5, 7))
    last_pixel = width - 1, height - 1
    near = np.floor(np.minimum(corner, opposite)).clip(0, last_pixel)
    far = np.ceil(np.maximum(corner, opposite)).clip(near + 1, (width, height))
    sure, none = np.full(len(rows), CERTAIN), np.zeros(len(rows))
    glyphs = make_table(
        GLYPH, np.column_stack([line, word, near, far - near, rows[:, 2], sure, none, none])
    )

    firsts = np.flatnonzero(np.diff(line, prepend=-1))
    lasts = np.append(firsts[1:], len(rows)) - 1
    start, travel = origin[firsts], origin[lasts] - origin[firsts]
    travel[~travel.any(axis=1)] = matrix[0]  # one letter has no direction but the page's
    direction = travel / np.linalg.norm(travel, axis=1, keepdims=True)
    end = origin[lasts] + direction * np.abs((far - near)[lasts] * direction).sum(1, keepdims=True)
    ascent = np.maximum.reduceat(np.abs((far - near) * direction[line, ::-1]).sum(1), firsts)
    step = np.linalg.norm(np.diff(start, axis=0, prepend=start[:1]), axis=1)
    region = np.cumsum(step > 2.6 * ascent)
    ends = [point.clip(0, last_pixel) for point in (start, end)]
    lines = make_table(LINE, np.column_stack([region, *ends, ascent]))

    boxes = enclosing_boxes(glyphs, np.flatnonzero(np.diff(region[line], prepend=-1)))
    regions = make_table(REGION, np.insert(boxes, 0, RegionKind.PARAGRAPH, axis=1))
    return Page(width, height, regions, lines, glyphs, Finding.BORN_DIGITAL)
