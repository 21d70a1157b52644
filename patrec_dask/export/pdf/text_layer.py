"""The operators that lay a page's words over its scan, and those that take old ones away."""

import cmath
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pikepdf

from patrec_dask.export.pdf.font import ASCENT, STEP, InvisibleFont
from patrec_dask.learn.alignment import is_right_to_left, logical_order
from patrec_dask.page import Floats, Page

FONT = "/PatrecText"
NARROWEST_SPACE, MOST_EASE = 0.16, 0.4  # of the size of the text
_SHOW_TEXT = ("Tj", "TJ", "'", '"')
_INVISIBLE = 3  # the text rendering mode

Rectangle = tuple[float, float, float, float]


class _Word(NamedTuple):
    text: str
    centre: complex  # points on the PDF page are x + yj
    extent: list[float]  # across and up


def text_layer(
    page: Page, to_pdf: Floats, font: InvisibleFont, taken: Sequence[Rectangle]
) -> bytes:
    """`to_pdf` takes rows of x, y, 1 in pixels to the PDF page; `taken` already has real text."""
    linear, offset = to_pdf[:2], to_pdf[2]
    boxes = np.array([word.box for word in page.words], np.float64)
    centres = (boxes[:, :2] + boxes[:, 2:] / 2) @ linear + offset
    placed = zip(page.words, centres.tolist(), np.abs(boxes[:, 2:] @ linear).tolist(), strict=True)
    words: dict[int, list[_Word]] = defaultdict(list)
    for word, (x, y), extent in placed:
        if not any(left <= x <= right and low <= y <= high for left, low, right, high in taken):
            words[word.line].append(_Word(word.text, complex(x, y), extent))

    lines, scale = page.text_lines, abs(np.linalg.det(linear)) ** 0.5 / ASCENT
    ends = (np.reshape([line.baseline for line in lines], (-1, 2, 2)) @ linear + offset) @ (1, 1j)
    operators = (
        _line(words[line.words[0].line], start, end, max(line.ascent * scale, 0.1), font)
        for line, (start, end) in zip(lines, ends.tolist(), strict=True)
    )
    return "\n".join([f"BT {_INVISIBLE} Tr", *operators, "ET\n"]).encode()


def _line(
    words: list[_Word], start: complex, end: complex, size: float, font: InvisibleFont
) -> str:
    start, end = _nearer_square(start, end, size)
    along = cmath.rect(1, cmath.phase(end - start))
    axis = int(abs(along.imag) > abs(along.real))
    lefts = (((word.centre - start) / along).real - word.extent[axis] / 2 for word in words)
    parts: list[str] = []
    pen = 0.0
    for left, (text, _, extent) in sorted(zip(lefts, words, strict=True), key=lambda pair: pair[0]):
        if not text.isascii() and is_right_to_left(text):  # a PDF holds glyphs as they are seen
            text = "".join(text[i] for i in logical_order(list(text)))
        gap = left / size - pen
        space, used = font.encode(" ", max(gap, NARROWEST_SPACE)) if parts else ("", 0)
        leap = gap - used if not parts or gap - used > STEP else 0
        codes, width = font.encode(text, extent[axis] / size)
        parts.append(f"<{space}>{round(-1000 * leap)}<{codes}>" if leap else f"<{space}{codes}>")
        pen += used + leap + width
    cos, sin = along.real, along.imag
    matrix = f"{cos:.4f} {sin:.4f} {-sin:.4f} {cos:.4f} {start.real:.2f} {start.imag:.2f}"
    return f"{FONT} {size:.2f} Tf {matrix} Tm [{''.join(parts)}] TJ"


def _nearer_square(start: complex, end: complex, size: float) -> tuple[complex, complex]:
    """Poppler breaks a line that climbs by half its size, so a skewed one is eased level."""
    travel = end - start
    across = 1j if abs(travel.imag) < abs(travel.real) else 1
    climb = (travel / across).real
    ease = across * math.copysign(min(max(abs(climb) - 0.4 * size, 0) / 2, MOST_EASE * size), climb)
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
