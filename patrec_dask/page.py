"""The records that all stages share: a page as decoded, and a page as read.

Boxes are `x, y, width, height` in the pixels of the source page as a viewer shows it.
Pages count from 1; regions, lines and words count from 0 within their page, in reading order.
"""

import unicodedata
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Table = NDArray[np.void]

CERTAIN = 1000  # confidences are kept in thousandths
DOUBTFUL_PAGE = 0.6  # the confidence below which a page is flagged
PICTURE = 32  # pixels each way of a glyph's picture
LIKENESS, LIKENESS_LEVELS = 448, 16  # the side and the greys of a page's small picture
# The parts of a page's descriptor, and the length of each.
DESCRIPTOR = {"texture": 54, "layout": 36, "measures": 14, "shapes": 96, "pairs": 251}
BOX = ("x", "y", "width", "height")


def _columns(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int32) for name in names])


REGION = _columns("kind", *BOX)
LINE = _columns("region", "start_x", "start_y", "end_x", "end_y", "ascent")  # of the baseline
# `character` and `rival` are the code points of the reader's first and second choice;
# 0 says that there may be no character here at all.
GLYPH = _columns("line", "word", *BOX, "character", "confidence", "rival", "rival_confidence")


class Status(StrEnum):
    READ = "read"
    BLANK = "blank"
    FAILED = "failed"


class Finding(StrEnum):
    """Something to know about a page that did not fail."""

    NONE = ""
    BORN_DIGITAL = "born-digital: its own text was kept"
    NO_TEXT = "has ink but no text that could be read with confidence"
    PARTLY_READ = "some lines could not be read, and are left out"
    DOUBTFUL = "much of the text is doubtful"
    UNKNOWN_SCRIPT = (
        "in a script or hand that the reader does not know: teach it by naming clusters"
    )


class RegionKind(IntEnum):
    PARAGRAPH = 0
    HEADING = 1
    CAPTION = 2
    MARGINALIA = 3
    PAGE_NUMBER = 4
    TABLE = 5
    PICTURE = 6


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def scaled(self, factor: float) -> "Box":
        return Box(*(round(value * factor) for value in self))


class Word(NamedTuple):
    text: str
    box: Box
    confidence: float
    line: int
    glyphs: range


class Line(NamedTuple):
    region: int
    baseline: tuple[int, int, int, int]  # x and y where reading starts, then where it ends
    ascent: int
    words: list[Word]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def box(self) -> Box:
        boxes = [word.box for word in self.words]
        x, y = min(box.x for box in boxes), min(box.y for box in boxes)
        right, bottom = max(b.x + b.width for b in boxes), max(b.y + b.height for b in boxes)
        return Box(x, y, right - x, bottom - y)

    @property
    def confidence(self) -> float:
        return sum(word.confidence for word in self.words) / len(self.words)


@dataclass(frozen=True)
class Scan:
    """A decoded page: grey (rows, columns), or RGB (rows, columns, 3) if colour was asked for."""

    pixels: Grey
    dpi: tuple[float, float] | None = None  # across and down, as tagged: often false


class Portrait(NamedTuple):
    """A page as a whole, upright and level."""

    descriptor: NDArray[np.float32]
    likeness: Grey  # its ink, from the top left corner
    frame: Floats  # in that, across and down: the writing's middle, its spread, the page's size
    signature: Grey  # bits, most of which a second scan shares

    @property
    def ink(self) -> Grey:
        """The likeness, without what fills it out to a square."""
        return self.likeness[: int(self.frame[5]), : int(self.frame[4])]


@dataclass
class Page:
    width: int
    height: int
    regions: Table = field(default_factory=lambda: np.zeros(0, REGION))
    lines: Table = field(default_factory=lambda: np.zeros(0, LINE))
    glyphs: Table = field(default_factory=lambda: np.zeros(0, GLYPH))
    finding: Finding = Finding.NONE
    # What each glyph finally stands for: it may be several characters, or none.
    spellings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.spellings = self.spellings or as_characters(self.glyphs["character"]).tolist()

    @property
    def status(self) -> Status:
        return Status.READ if len(self.glyphs) or self.finding else Status.BLANK

    @cached_property
    def word_starts(self) -> Integers:
        return np.flatnonzero(np.diff(self.glyphs["word"], prepend=-1))

    @cached_property
    def word_confidences(self) -> Floats:
        """The chance that each word is wholly right."""
        return np.multiply.reduceat(self.glyphs["confidence"] / CERTAIN, self.word_starts)

    @cached_property
    def word_texts(self) -> list[str]:
        edges = pairwise([*self.word_starts.tolist(), len(self.glyphs)])
        return [unicodedata.normalize("NFC", "".join(self.spellings[a:b])) for a, b in edges]

    @property
    def confidence(self) -> float | None:
        """The share of the words that is expected to be right."""
        return float(self.word_confidences.mean()) if len(self.glyphs) else None

    @cached_property
    def words(self) -> list[Word]:
        starts = self.word_starts
        columns = (
            self.word_texts,
            map(Box._make, enclosing_boxes(self.glyphs, starts).tolist()),
            self.word_confidences.tolist(),
            self.glyphs["line"][starts].tolist(),
            (range(*edges) for edges in pairwise([*starts.tolist(), len(self.glyphs)])),
        )
        return [word for word in map(Word._make, zip(*columns, strict=True)) if word.text]

    @cached_property
    def text_lines(self) -> list[Line]:
        lines = []
        for number, words in groupby(self.words, lambda word: word.line):
            region, start_x, start_y, end_x, end_y, ascent = self.lines[number].tolist()
            lines.append(Line(region, (start_x, start_y, end_x, end_y), ascent, list(words)))
        return lines

    @property
    def text(self) -> str:
        """A line of text for each line of the page, and an empty one between regions."""
        regions = groupby(self.text_lines, lambda line: line.region)
        return "\n".join("".join(f"{line.text}\n" for line in lines) for _, lines in regions)


def enclosing_boxes(table: Table, starts: Integers) -> Integers:
    """The box around each run of a table's rows, as an (n, 4) array."""
    left, top = (np.minimum.reduceat(table[edge], starts) for edge in "xy")
    right = np.maximum.reduceat(table["x"] + table["width"], starts)
    bottom = np.maximum.reduceat(table["y"] + table["height"], starts)
    return np.stack([left, top, right - left, bottom - top], axis=1).astype(np.int64)


def as_characters(code_points: NDArray[np.integer]) -> NDArray[np.str_]:
    """0 becomes the empty string."""
    return code_points.astype(np.uint32).view("U1")


def make_table(dtype: np.dtype[np.void], rows: NDArray[np.number]) -> Table:
    """A table from an (n, columns) array."""
    return np.ascontiguousarray(rows, np.int32).reshape(-1).view(dtype)
