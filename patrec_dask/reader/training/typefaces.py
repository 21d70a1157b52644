"""Typefaces as cases of ready-drawn letters, so that setting a line is only copying."""

import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from patrec_dask.errors import UsageError

ASCENT = 34  # pixels from the baseline to the top of the tall letters, in every typeface
OTHER_SCRIPTS = "other-scripts"


@dataclass(frozen=True)
class Sort:
    """One piece of type. `left` and `top` place its ink from the pen, with y downwards."""

    ink: NDArray[np.uint8]
    left: int
    top: int
    advance: float

    def scaled(self, factor: float, raised: int = 0) -> "Sort":
        height, width = (max(1, round(side * factor)) for side in self.ink.shape)
        ink = cv2.resize(self.ink, (width, height), interpolation=cv2.INTER_AREA)
        left, top = round(self.left * factor), round(self.top * factor) - raised
        return Sort(np.asarray(ink, np.uint8), left, top, self.advance * factor)

    def flipped(self, axes: tuple[int, ...]) -> "Sort":
        return replace(self, ink=np.flip(self.ink, axes))


class Typeface:
    """A font file, whose style is the name of its folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.style = path.parent.name
        self._sorts: dict[str, Sort] = {}

    @cached_property
    def characters(self) -> frozenset[str]:
        with TTFont(self.path, lazy=True) as font:
            return frozenset(map(chr, font.getBestCmap() or ()))

    @cached_property
    def letters(self) -> list[str]:
        return sorted(c for c in self.characters if unicodedata.category(c) in ("Lo", "Ll"))

    @cached_property
    def _font(self) -> ImageFont.FreeTypeFont:
        trial = ImageFont.truetype(self.path, 100, layout_engine=ImageFont.Layout.BASIC)
        ascent = -trial.getbbox("Hdl", anchor="ls")[1] if "H" in self.characters else 75
        return trial.font_variant(size=100 * ASCENT / ascent)

    def __getitem__(self, character: str) -> Sort:
        if character not in self._sorts:
            left, top, right, bottom = map(int, self._font.getbbox(character, anchor="ls"))
            picture = Image.new("L", (right - left + 2, bottom - top + 2))
            ImageDraw.Draw(picture).text((-left, -top), character, 255, self._font, anchor="ls")
            x, y, width, height = cv2.boundingRect(np.asarray(picture))
            ink = np.asarray(picture)[y : y + max(height, 1), x : x + max(width, 1)]
            self._sorts[character] = Sort(ink, left + x, top + y, self._font.getlength(character))
        return self._sorts[character]


def find_typefaces(folder: Path) -> dict[str, list[Typeface]]:
    """The typefaces under `folder`, by style."""
    styles: dict[str, list[Typeface]] = {}
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in (".ttf", ".otf", ".woff"):
            styles.setdefault(path.parent.name, []).append(Typeface(path))
    if not styles.keys() - {OTHER_SCRIPTS}:
        raise UsageError(f"{folder} holds no .ttf, .otf or .woff file; give a folder of fonts.")
    return styles
