"""Read a form: what is hand-printed in its fields by a classifier, and its print by the reader."""

from dataclasses import replace

import numpy as np

from patrec_dask.features.normalisation import cropped, normalise
from patrec_dask.imaging.arrays import components, on_one_canvas
from patrec_dask.imaging.skew import by_projection
from patrec_dask.layout.entries import OUTSIDE, SMALLEST, SQUARISH, Character, Entries, parted
from patrec_dask.layout.fields import find_fields
from patrec_dask.page import (
    CERTAIN,
    GLYPH,
    Grey,
    Line,
    Mask,
    Page,
    Scan,
    Word,
    make_table,
)
from patrec_dask.reader.model import Reader
from patrec_dask.reader.strips import EMBEDDING_SIZE
from patrec_dask.recognise.form_rows import Stretch, in_rows, recorded
from patrec_dask.recognise.handprint import Handprint
from patrec_dask.recognise.page import Recognised, recognise
from patrec_dask.recognise.sheet import Sheet, prepare
from patrec_dask.settings import Normalisation, Recognition

DRAWN, WRITTEN = 60, 90  # of 255: the lines of a form are often paler than what fills it
PLAINLY_WRITTEN = 0.93  # the mean confidence above which the entries are characters, right way up
MARGIN = 20  # pixels of paper around what the reader is shown
LARGEST_SHEET = 20e6  # pixels


class _Form:
    def __init__(
        self, sheet: Sheet, handprint: Handprint, settings: Recognition, reader: Reader | None
    ) -> None:
        self.sheet, self.handprint, self.settings, self.reader = sheet, handprint, settings, reader
        full, paper = sheet.tones
        levels = (paper - np.arange(256)) * (255 / max(paper - full, 40))
        self.ink: Grey = levels.clip(0, 255).astype(np.uint8)[sheet.grey]
        self.entries = Entries(self.ink > WRITTEN, find_fields(self.ink > DRAWN))
        is_written, is_in_square = self.entries.field != OUTSIDE, self.entries.is_in_square
        self.printed_entries, is_print = self._print_among(is_written & ~is_in_square)
        self.written = self._whole_or_parted(
            [*self.entries.characters(is_written & ~is_print, self.ink)]
        )

    @property
    def confidence(self) -> float:
        return float(np.mean([run.glyphs["confidence"] for run in self.written] or 0)) / CERTAIN

    @property
    def is_one(self) -> bool:
        """Or is it a page of print, with a table or some underlining? An empty form is one."""
        boxes, marks = self.entries.fields.boxes, self.entries.marks.areas > SMALLEST**2
        if (boxes.width < SQUARISH * boxes.height).sum() >= 3 and len(self.written) >= len(
            self.printed_entries
        ):
            return True
        return len(self.written) >= 3 and (
            self.confidence > PLAINLY_WRITTEN or len(self.written) > 0.3 * marks.sum()
        )

    def labels(self) -> list[Stretch]:
        """The print outside the fields."""
        read = self._read(self.entries.field == OUTSIDE)
        return [_as_run(read, line.words) for line in read.page.text_lines]

    def _read(self, marks: Mask) -> Recognised:
        """These marks alone, by the reader."""
        if not marks.any():
            return Recognised.of_own_text(Page(*self.ink.shape[::-1]))
        edges = self.entries.marks.boxes[marks].rows().astype(int)
        (left, top), (right, bottom) = (
            (edges[:, :2].min(axis=0) - 2).clip(0),
            edges[:, 2:].max(axis=0) + 2,
        )
        window, paper = np.s_[top:bottom, left:right], np.uint8(self.sheet.tones[1])
        grey = np.where(self.entries.ink_of(marks, window), self.sheet.grey[window], paper)
        read = recognise(
            Scan(np.pad(grey, MARGIN, constant_values=paper)), self.settings, self.reader
        )
        read.page.glyphs["x"] += left - MARGIN
        read.page.glyphs["y"] += top - MARGIN
        return read

    def _print_among(self, marks: Mask) -> tuple[list[Stretch], Mask]:
        """Headings, and labels inside boxes. Each field is read alone, as their sizes differ."""
        known, runs = set(self.handprint.trained.classes.tolist()), []
        is_print, boxes = np.zeros_like(marks), self.entries.marks.boxes
        for field in np.unique(self.entries.field[marks]):
            own = marks & (self.entries.field == field)
            read = self._read(own)
            for word in (word for line in read.page.text_lines for word in _printed(line, known)):
                x, y, width, height = word.box
                is_print |= (
                    own
                    & (np.abs(boxes.x - x - width / 2) < width / 2)
                    & (np.abs(boxes.y - y - height / 2) < height / 2 + 2)
                )
                runs.append(_as_run(read, [word]))
        return runs, is_print

    def _whole_or_parted(self, characters: list[Character]) -> list[Stretch]:
        """A wide character is taken for several if the classifier is surer of each of them."""
        ways = [(character, [*parted(character)]) for character in characters]
        runs = iter(
            self._classified(
                [own for whole, parts in ways for own in [whole, *parts * (len(parts) > 1)]]
            )
        )
        chosen = []
        for (left, top, right, bottom), parts in ((whole.box, parts) for whole, parts in ways):
            one, several = next(runs), [next(runs) for _ in parts if len(parts) > 1]
            surety = max(one.glyphs["confidence"][0], 0.9 * CERTAIN) * (
                (right - left) < 2 * (bottom - top)
            )
            chosen += (
                several
                if several and all(run.glyphs["confidence"][0] > surety for run in several)
                else [one]
            )
        return chosen

    def _classified(self, characters: list[Character]) -> list[Stretch]:
        if not characters:
            return []
        inks = on_one_canvas([cropped(character.ink) for character in characters])
        inks = (inks * (255 / inks.max(axis=(1, 2), keepdims=True).clip(1))).astype(np.uint8)
        chances = self.handprint.predict_proba(inks)
        best = np.argsort(-chances, axis=1, kind="stable")[:, :2]
        codes = np.array([*map(ord, self.handprint.trained.classes)])[best]
        sure = np.round(np.take_along_axis(chances, best, 1) * CERTAIN)
        edges = np.array([character.box for character in characters])
        columns = (
            np.zeros_like(best),
            edges[:, :2],
            edges[:, 2:] - edges[:, :2],
            np.dstack([codes, sure]).reshape(-1, 4),
        )
        glyphs, pictures = (
            make_table(GLYPH, np.hstack(columns)),
            normalise(inks, Normalisation(size="box")),
        )
        no_embedding = np.full((1, EMBEDDING_SIZE), 128, np.uint8)
        return [
            Stretch(glyphs[n : n + 1], pictures[n : n + 1], no_embedding, character.place, False)
            for n, character in enumerate(characters)
        ]


def read_form(
    scan: Scan, settings: Recognition, handprint: Handprint, reader: Reader | None = None
) -> Recognised:
    """A page with nothing hand-printed in a box or on a rule is read as any other."""
    sheet = _level_sheet(scan, settings)
    form = _Form(sheet, handprint, settings, reader)
    fields = form.entries.fields
    for degrees in (180, 90, 270):
        is_plain = form.is_one and form.confidence >= PLAINLY_WRITTEN
        if len(fields.boxes) + len(fields.rules) >= 3 and not is_plain:
            other = _Form(sheet.turned(degrees), handprint, settings, reader)
            if other.is_one and other.confidence > (form.confidence + 0.05 if form.is_one else 0.9):
                form = other
    if not form.is_one:
        return recognise(scan, settings, reader)
    runs = [*form.labels(), *form.printed_entries, *form.written]
    if not runs:
        return replace(Recognised.of_own_text(Page(*scan.pixels.shape[1::-1])), sheet=form.sheet)
    return recorded(in_rows(runs), form.sheet, scan)


def _level_sheet(scan: Scan, settings: Recognition) -> Sheet:
    """Turned by all its ink, rules above all, but for the scanner's borders."""
    sheet = replace(prepare(scan, settings.cleaning), level=0, angle=0)
    while sheet.grey.size > LARGEST_SHEET:
        sheet = replace(sheet, level=sheet.level + 1)
    full, paper = sheet.tones
    labels, stats = components(sheet.grey < paper - (paper - full) * DRAWN / 255)
    is_inner = np.append(False, np.ones(len(stats), bool))
    is_inner[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = False
    return sheet.turned(by_projection(is_inner[labels])) if is_inner.sum() > 1 else sheet


def _printed(line: Line, known: set[str]) -> list[Word]:
    """Words read surely in letters that the classifier lacks, and their like-sized neighbours."""

    def is_strange(word: Word) -> bool:
        strange = sum(sign.isalpha() and sign not in known for sign in word.text)
        return word.confidence > (0.65 if strange > 3 else 0.85) ** len(
            word.text
        ) and strange >= max(2, 0.6 * len(word.text))

    def is_beside(word: Word, other: Word) -> bool:
        a, b = word.box, other.box
        gap, reach = (
            max(a.x, b.x) - min(a.x + a.width, b.x + b.width),
            1 if known >= {*word.text} else 5,
        )
        return a.height < 1.25 * b.height and gap < reach * b.height

    sure = [*filter(is_strange, line.words)]
    return [word for word in line.words if any(is_beside(word, other) for other in sure)]


def _as_run(read: Recognised, words: list[Word]) -> Stretch:
    rows = slice(words[0].glyphs.start, words[-1].glyphs.stop)
    return Stretch(read.page.glyphs[rows], read.pictures[rows], read.embeddings[rows], (0, 0), True)
