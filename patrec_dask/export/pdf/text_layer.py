"""The operators that lay a page's words over its scan, and those that take old ones away."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pikepdf

from patrec_dask.export.pdf.font import ADVANCE, ASCENT, InvisibleFont
from patrec_dask.learn.alignment import is_right_to_left, logical_order
from patrec_dask.page import Floats, Line, Page

FONT = "/PatrecText"
_SHOW_TEXT = ("Tj", "TJ", "'", '"')
_INVISIBLE = 3  # the text rendering mode

Rectangle = tuple[float, float, float, float]


def text_layer(
    page: Page, to_pdf: Floats, font: InvisibleFont, taken: Sequence[Rectangle]
) -> bytes:
    """`to_pdf` takes rows of x, y, 1 in pixels to the PDF page; `taken` already has real text."""
    operators = [f"BT {_INVISIBLE} Tr"]
    for line in page.text_lines:
        operators += _line(line, to_pdf, font, taken)
    return "\n".join([*operators, "ET\n"]).encode()


def _line(
    line: Line, to_pdf: Floats, font: InvisibleFont, taken: Sequence[Rectangle]
) -> Iterator[str]:
    linear, offset = to_pdf[:2], to_pdf[2]
    start, end = np.reshape(line.baseline, (2, 2)) @ linear + offset
    angle = math.atan2(*(end - start)[::-1])
    along = np.array([math.cos(angle), math.sin(angle)])
    size = max(line.ascent * abs(np.linalg.det(linear)) ** 0.5 / ASCENT, 0.1)

    boxes = np.array([word.box for word in line.words], np.float64)
    centres = (boxes[:, :2] + boxes[:, 2:] / 2) @ linear + offset
    is_level = abs(along[0]) > abs(along[1])
    lengths = np.abs(boxes[:, 2:] @ linear)[:, 0 if is_level else 1]
    lefts = (centres - start) @ along - lengths / 2
    # Programs that extract text break a word whose letters climb, so each is set square to the
    # page, at the height of the baseline under its middle.
    square = np.array([np.sign(along[0]), 0] if is_level else [0, np.sign(along[1])])
    origins = start + np.outer(lefts + lengths / 2, along) - np.outer(lengths / 2, square)
    a, b = (int(part) for part in square)

    order = np.argsort(lefts, kind="stable")
    gaps = np.append(lefts[order][1:] - (lefts + lengths)[order][:-1], 0).tolist()
    yield f"{FONT} {size:.2f} Tf"
    for index, gap in zip(order.tolist(), gaps, strict=True):
        (x, y), (cx, cy), text = (
            origins[index].tolist(),
            centres[index].tolist(),
            line.words[index].text,
        )
        if any(left <= cx <= right and bottom <= cy <= top for left, bottom, right, top in taken):
            continue
        if is_right_to_left(text):  # a PDF holds glyphs as they are seen
            text = "".join(text[i] for i in logical_order(list(text)))
        stretch = 100 / (ADVANCE * size)
        yield f"{a} {b} {-b} {a} {x:.1f} {y:.1f} Tm {max(1, lengths[index] * stretch / len(text)):.0f} Tz <{font.encode(text)}> Tj"
        if gap:
            yield f"{max(1, gap * stretch):.0f} Tz <{font.encode(' ')}> Tj"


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
            modes[-1] = int(operands[0])  # type: ignore[call-overload]
        elif operator == "Do" and operands:
            drawn = holder.get("/Resources", {}).get("/XObject", {}).get(operands[0], {})  # type: ignore[attr-defined]
            if drawn.get("/Subtype") != "/Form":
                is_buried = False
            elif (
                depth < 8
                and (cleaned := without_old_layer(drawn, is_buried, modes[-1], depth + 1))
                is not None
            ):
                drawn.write(cleaned)
    return pikepdf.unparse_content_stream(kept) if len(kept) < len(instructions) else None
