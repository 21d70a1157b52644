"""The operators that lay a page's words over its scan, and those that take old ones away."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pikepdf

from patrec_dask.export.pdf.font import ASCENT, STEP, InvisibleFont
from patrec_dask.learn.alignment import is_right_to_left, logical_order
from patrec_dask.page import Floats, Line, Page

FONT = "/PatrecText"
NARROWEST_SPACE, MOST_EASE = 0.16, 0.4  # of the size of the text
_SHOW_TEXT = ("Tj", "TJ", "'", '"')
_INVISIBLE = 3  # the text rendering mode

Rectangle = tuple[float, float, float, float]


def text_layer(
    page: Page, to_pdf: Floats, font: InvisibleFont, taken: Sequence[Rectangle]
) -> bytes:
    """`to_pdf` takes rows of x, y, 1 in pixels to the PDF page; `taken` already has real text."""
    operators = [f"BT {_INVISIBLE} Tr"]
    for line in page.text_lines:
        operators.append(_line(line, to_pdf, font, taken))
    return "\n".join([*operators, "ET\n"]).encode()


def _line(line: Line, to_pdf: Floats, font: InvisibleFont, taken: Sequence[Rectangle]) -> str:
    linear, offset = to_pdf[:2], to_pdf[2]
    start, end = np.reshape(line.baseline, (2, 2)) @ linear + offset
    size = max(line.ascent * abs(np.linalg.det(linear)) ** 0.5 / ASCENT, 0.1)
    start, end = _nearer_square(start, end, size)
    angle = math.atan2(*(end - start)[::-1])
    cos, sin = math.cos(angle), math.sin(angle)

    boxes = np.array([word.box for word in line.words], np.float64)
    centres = (boxes[:, :2] + boxes[:, 2:] / 2) @ linear + offset
    widths = np.abs(boxes[:, 2:] @ linear)[:, int(abs(sin) > abs(cos))] / size
    lefts = (centres - start) @ (cos, sin) / size - widths / 2
    parts: list[str] = []
    pen = 0.0
    for index in np.argsort(lefts, kind="stable").tolist():
        (x, y), text = centres[index].tolist(), line.words[index].text
        if any(left <= x <= right and bottom <= y <= top for left, bottom, right, top in taken):
            continue
        if is_right_to_left(text):  # a PDF holds glyphs as they are seen
            text = "".join(text[i] for i in logical_order(list(text)))
        gap = float(lefts[index]) - pen
        space, used = font.encode(" ", max(gap, NARROWEST_SPACE)) if parts else ("", 0)
        leap = gap - used if not parts or gap - used > STEP else 0
        codes, width = font.encode(text, float(widths[index]))
        parts.append(f"<{space}>{round(-1000 * leap)}<{codes}>" if leap else f"<{space}{codes}>")
        pen += used + leap + width
    matrix = f"{cos:.4f} {sin:.4f} {-sin:.4f} {cos:.4f} {start[0]:.2f} {start[1]:.2f}"
    return f"{FONT} {size:.2f} Tf {matrix} Tm [{''.join(parts)}] TJ"


def _nearer_square(start: Floats, end: Floats, size: float) -> tuple[Floats, Floats]:
    """Poppler breaks a line that climbs by half its size, so a skewed one is eased level."""
    across = int(np.argmin(np.abs(end - start)))
    climb = float((end - start)[across])
    ease = np.zeros(2)
    ease[across] = math.copysign(min(max(abs(climb) - 0.4 * size, 0) / 2, MOST_EASE * size), climb)
    return start + ease, end - ease


def without_old_layer(
    holder: pikepdf.Page | pikepdf.Object, is_buried: bool = False, mode: int = 0, depth: int = 0
) -> bytes | None:
    """A page's or a form's operators less their hidden text, or None if there was none.

    Forms that it draws are cleaned in place. With `is_buried`, text before the image is hidden too.
    """
    instructions = pikepdf.parse_content_stream(holder)
    kept, modes = [], [mode]
    for instruction in instructions:
        operator, operands = str(instruction.operator), instruction.operands
        if operator in _SHOW_TEXT and (is_buried or modes[-1] == _INVISIBLE):
            continue
        kept.append(instruction)
        if operator == "q":
            modes.append(modes[-1])
        elif operator == "Q" and len(modes) > 1:
            modes.pop()
        elif operator == "Tr" and operands:
            modes[-1] = int(operands[0])
        elif operator == "Do" and operands:
            resources: Any = holder.get("/Resources", {})
            drawn = resources.get("/XObject", {}).get(operands[0], {})
            if drawn.get("/Subtype") != "/Form":
                is_buried = False
            elif (
                depth < 8
                and (cleaned := without_old_layer(drawn, is_buried, modes[-1], depth + 1))
                is not None
            ):
                drawn.write(cleaned)
    return pikepdf.unparse_content_stream(kept) if len(kept) < len(instructions) else None
