"""What a whole page looks like: for grouping it with its like, and for knowing it again."""

import unicodedata
from functools import cache

import cv2
import numpy as np

from patrec_dask.features.texture import edms, glcm
from patrec_dask.imaging.arrays import as_grey, halve, percentile
from patrec_dask.layout.marks import Marks
from patrec_dask.matching.signatures import signature
from patrec_dask.page import (
    DESCRIPTOR,
    LIKENESS,
    LIKENESS_LEVELS,
    Finding,
    Floats,
    Grey,
    Page,
    Portrait,
    RegionKind,
)
from patrec_dask.recognise.page import Recognised
from patrec_dask.recognise.sheet import Sheet

PATCH, PATCH_LETTERS = 96, 14  # a sample of the texture: its side in pixels, and in letters
_OTHER, _SPACE = 26, 27


def portray(read: Recognised) -> Portrait:
    page, sheet = read.page, read.sheet
    ink = _ink_of_sheet(sheet) if sheet else _ink_of_words(page)
    zoom = LIKENESS / max(ink.shape)
    small = _shrunk(ink, zoom)
    likeness = np.zeros((LIKENESS, LIKENESS), np.uint8)
    likeness[: small.shape[0], : small.shape[1]] = cv2.convertScaleAbs(
        small, alpha=(LIKENESS_LEVELS - 1) / 255
    )
    frame = np.append(
        _frame(sheet.marks) * zoom if sheet else _frame_of_ink(small), small.shape[::-1]
    )
    parts = {
        "texture": _texture(ink, frame / zoom, sheet.marks.letter_size if sheet else 8),
        "layout": cv2.resize(small, (6, 6), interpolation=cv2.INTER_AREA).ravel() ** 0.5 / 16,
        "measures": _measures(page, sheet),
        **_glyph_mix(read),
    }
    descriptor = np.concatenate([parts[name] for name in DESCRIPTOR]).astype(np.float32)
    return Portrait(descriptor, likeness, frame, signature(likeness, frame))


def _ink_of_sheet(sheet: Sheet) -> Grey:
    full, paper = sheet.tones
    # The margin keeps the paper's grain out, which would be most of what is stored.
    levels = ((paper - np.arange(256)) / max(paper - full, 60) - 0.1) / 0.9
    return as_grey(cv2.LUT(sheet.grey, (255 * levels).clip(0, 255).astype(np.uint8)))


def _ink_of_words(page: Page) -> Grey:
    """A born-digital page has no scan, so its words stand as bars."""
    zoom = 2 * LIKENESS / max(page.width, page.height, 1)
    ink = np.zeros((max(1, round(page.height * zoom)), max(1, round(page.width * zoom))), np.uint8)
    for x, y, width, height in (np.multiply(word.box, zoom).astype(int) for word in page.words):
        ink[y + height // 4 : y + height * 3 // 4 + 1, x : x + width] = 110
    return ink


def _shrunk(ink: Grey, zoom: float) -> Grey:
    height, width = (max(1, min(round(side * zoom), LIKENESS)) for side in ink.shape)
    return _sized(ink, height, width)


def _sized(ink: Grey, height: int, width: int) -> Grey:
    """By halves and one short step, which is several times quicker than exact areas."""
    while ink.shape[0] >= 2 * height and ink.shape[1] >= 2 * width:
        ink = halve(ink)
    return as_grey(cv2.resize(ink, (width, height), interpolation=cv2.INTER_LINEAR))


def _frame(marks: Marks) -> Floats:
    """The middle of the writing and its spread. No rule or picture counts for more than a word."""
    boxes, shape = marks.boxes, marks.ink.shape
    is_speck = np.maximum(boxes.width, boxes.height) < 0.4 * marks.letter_size
    weights = np.minimum(marks.areas, 1.5 * marks.letter_size**2) * ~is_speck + 1e-6
    if not len(weights):
        return np.asarray(np.array([*shape[::-1], *shape[::-1]]) / (2, 2, 4, 4))
    places = np.column_stack([boxes.x, boxes.y])
    middle = np.average(places, axis=0, weights=weights)
    spread = np.average((places - middle) ** 2, axis=0, weights=weights) ** 0.5
    return np.append(middle, spread.clip(max(shape) / 50))


def _frame_of_ink(ink: Grey) -> Floats:
    m = cv2.moments(ink)
    mass = max(m["m00"], 1)
    return np.array(
        [m["m10"] / mass, m["m01"] / mass, *(np.array([m["mu20"], m["mu02"]]) / mass + 80) ** 0.5]
    )


def _texture(ink: Grey, frame: Floats, letter_size: float) -> Floats:
    """GLCM and EDMS of four patches of the writing, each brought to one size of letter."""
    side = round(PATCH_LETTERS * min(max(letter_size, 6), 24))
    places = frame[:2] + frame[2:4] * 0.7 * np.array([(-1, -1), (1, -0.3), (-1, 0.3), (1, 1)])
    patches = np.array(
        [
            _sized(as_grey(cv2.getRectSubPix(ink, (side, side), place.tolist())), PATCH, PATCH)
            for place in places
        ]
    )
    return np.asarray(
        np.average(
            np.hstack([glcm.measure(patches), edms.measure(patches)]),
            axis=0,
            weights=patches.sum(axis=(1, 2)) + 1,
        )
    )


def _measures(page: Page, sheet: Sheet | None) -> Floats:
    glyphs, lines = page.glyphs, page.lines
    lengths = np.hypot(lines["end_x"] - lines["start_x"], lines["end_y"] - lines["start_y"])
    ascent, longest = (
        np.median(lines["ascent"] if len(lines) else 20),
        max(np.quantile([*lengths, 1], 0.9), 1),
    )
    advances = np.diff(glyphs["x"] + glyphs["width"] / 2)[np.diff(glyphs["word"]) == 0]
    quartiles = np.quantile([*np.abs(advances[:400]), 1], (0.15, 0.5, 0.85)) + 1
    paper = sheet.pyramid.paper if sheet else None
    return np.array(
        [
            *np.log(
                [
                    page.height / page.width,
                    ascent + 1,
                    page.width / (ascent + 1),
                    longest / (ascent + 1) + 1,
                ]
            ),
            *np.log1p([len(lines), len(page.regions)]),
            (lengths > 0.9 * longest).sum() / max(len(lines), 1),  # is it justified?
            (quartiles[2] - quartiles[0]) / quartiles[1],  # is it typed?
            *(
                (page.regions["kind"] == kind).any()
                for kind in (RegionKind.TABLE, RegionKind.PICTURE)
            ),
            page.confidence or 0,
            page.finding is Finding.UNKNOWN_SCRIPT,
            1.2 if paper is None else percentile(paper, 0.5) / 255,
            sheet is None,
        ]
    )


def _glyph_mix(read: Recognised) -> dict[str, Floats]:
    """Their shapes as the reader saw them; and their letters and pairs, which tell the language."""
    glyphs, embeddings = read.page.glyphs, read.embeddings[::2].astype(np.float32) / 255
    shapes = (
        np.append(embeddings.mean(axis=0), embeddings.std(axis=0))
        if len(glyphs)
        else np.repeat([0.5, 0], embeddings.shape[1])
    )
    letters = _letter_table().take(glyphs["character"], mode="clip")
    ends = np.flatnonzero(np.diff(glyphs["word"], append=-1)) + 1
    letters = np.insert(letters, ends, _SPACE)
    pairs = (letters[:-1] * 28 + letters[1:]) * 37 % DESCRIPTOR["pairs"]
    return {
        "shapes": shapes,
        "pairs": np.sqrt(np.bincount(pairs, minlength=DESCRIPTOR["pairs"]) / max(len(pairs), 1)),
    }


@cache
def _letter_table() -> np.ndarray:
    bases = np.array(
        [ord(unicodedata.normalize("NFKD", chr(code)).casefold()[0]) for code in range(0x251)]
    ) - ord("a")
    return np.where((bases >= 0) & (bases < 26), bases, _OTHER)
