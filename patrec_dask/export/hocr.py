"""hOCR 1.2, a file a document, as XHTML."""

import math
from collections.abc import Iterator

from patrec_dask.export.document import SOFTWARE, Document, Spelled, as_text, regions_of
from patrec_dask.learn.alignment import is_right_to_left
from patrec_dask.page import Box, Line, Page

_CAPABILITIES = "ocr_page ocr_carea ocr_par ocr_line ocrx_word ocr_photo ocrp_wconf ocrp_dir"
HOCR_END = b"</body>\n</html>\n"


def hocr_start(document: Document) -> bytes:
    facts = {
        "ocr-system": SOFTWARE,
        "ocr-capabilities": _CAPABILITIES,
        "ocr-number-of-pages": len(document.shelved),
        "patrec-model": document.model,
        "patrec-source-sha256": document.checksum,
    }
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE html>\n'
        f'<html xmlns="http://www.w3.org/1999/xhtml">\n<head>\n<title>{as_text(document.file)}</title>\n'
        '<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>\n'
        + "".join(f'<meta name="{name}" content="{value}"/>\n' for name, value in facts.items())
        + "</head>\n<body>\n"
    ).encode()


def hocr_page(document: Document, number: int, page: Page, spelled: Spelled) -> bytes:
    # Within a title, a quotation mark or a semicolon would end the property.
    image = as_text(document.file.replace('"', "%22").replace(";", "%3B"))
    title = f"image &quot;{image}&quot;; bbox 0 0 {page.width} {page.height}; ppageno {number - 1}"
    parts = [f'<div class="ocr_page" id="p{number}" title="{title}">']
    corners = zip(spelled.left, spelled.top, spelled.right, spelled.bottom, strict=True)
    glyphs = [*map(" ".join, corners)], spelled.percents, page.spellings
    for region, kind, box, lines in regions_of(page):
        name, place = f"p{number}r{region}", f'title="bbox {_corners(*box)}"'
        if not lines:
            parts.append(f'<div class="ocr_photo" id="{name}" {place}></div>')
            continue
        direction = ' dir="rtl"' * is_right_to_left(lines[0].text)
        parts.append(f'<div class="ocr_carea" id="{name}" data-kind="{kind.name.lower()}" {place}>')
        parts.append(f'<p class="ocr_par"{direction} {place}>')
        for line in lines:
            words = " ".join(_words(line, *glyphs))
            parts.append(
                f'<span class="ocr_line" id="p{number}l{line.words[0].line}"'
                f' title="{_line_title(line)}">{words}</span>'
            )
        parts.append("</p></div>")
    return "\n".join([*parts, "</div>\n"]).encode()


def _words(line: Line, corners: list[str], percents: list[str], texts: list[str]) -> Iterator[str]:
    for word in line.words:
        rows = [row for row in word.glyphs for _ in texts[row]]  # a box for each character
        boxes, confidences = (
            " ".join([corners[n] for n in rows]),
            " ".join([percents[n] for n in rows]),
        )
        title = f"bbox {_corners(*word.box)}; x_wconf {round(100 * word.confidence)}"
        title += f"; x_bboxes {boxes}; x_confs {confidences}"
        yield f'<span class="ocrx_word" title="{title}">{as_text(word.text)}</span>'


def _line_title(line: Line) -> str:
    box: Box = line.box
    start_x, start_y, end_x, end_y = line.baseline
    turn = round(math.degrees(math.atan2(start_y - end_y, end_x - start_x)) / 90) * 90 % 360
    if turn or start_x == end_x:
        return f"bbox {_corners(*box)}; textangle {turn}"
    slope = (end_y - start_y) / (end_x - start_x)
    offset = start_y + slope * (box.x - start_x) - (box.y + box.height)
    return f"bbox {_corners(*box)}; baseline {slope:.4f} {round(offset)}"


def _corners(x: int, y: int, width: int, height: int) -> str:
    return f"{x} {y} {x + width} {y + height}"
