"""Read a sheet's bands, and judge which of them are text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patrec_dask.imaging.strokes import shear, slant_of_upright_elements
from patrec_dask.layout.bands import stretch_over_faint_ink
from patrec_dask.layout.boxes import Boxes
from patrec_dask.layout.glyphs import inked_columns
from patrec_dask.layout.survey import Survey, survey
from patrec_dask.page import Floats, Integers, Mask, as_characters
from patrec_dask.reader.decoding import Characters, decode
from patrec_dask.reader.model import Frames, Reader
from patrec_dask.reader.strips import FRAME, GAP, Kind
from patrec_dask.recognise.sheet import Sheet
from patrec_dask.recognise.strip import Strip, cut_strip
from patrec_dask.settings import Layout

ITALIC = 8  # degrees of slant
FAINT = 70  # grey levels between ink and paper, below which a page may be only showing through


@dataclass(frozen=True)
class Reading:
    sheet: Sheet
    survey: Survey
    strip: Strip
    frames: Frames
    characters: Characters
    caution: float
    is_mirrored: bool = False  # most of the ink is the other side's

    @cached_property
    def texts(self) -> list[str]:
        return self.characters.texts(len(self.survey.bands))

    @cached_property
    def evidence(self) -> Floats:
        """(bands, kinds): how many inked frames of each band look like each Kind."""
        inked = inked_columns(self.strip.ink).reshape(-1, FRAME).max(axis=1)
        return np.add.reduceat(
            self.frames.kinds * inked[:, None], (self.strip.starts - GAP // 2) // FRAME
        )

    def share(self, kind: Kind) -> float:
        """The share of the page's writing that looks like `kind`."""
        totals = self.evidence.sum(axis=0)
        return float(totals[kind] / max(totals[: Kind.NOT_TEXT].sum(), 1e-9))

    @cached_property
    def confidences(self) -> Floats:
        """The mean confidence of each band's characters."""
        line, count = self.characters.line, len(self.survey.bands)
        totals = np.bincount(line, self.characters.chance, count)
        return np.asarray(totals / np.bincount(line, None, count).clip(1))

    @cached_property
    def looks_foreign(self) -> bool:
        """Is the page mostly writing that the reader cannot read?"""
        is_writing = self._is_clearly_writing
        if self.evidence[is_writing].sum() < 0.25 * self.evidence.sum():
            return False
        if self.evidence[is_writing, Kind.OTHER_SCRIPT].sum() > 60 and self.share(Kind.LATIN) < 0.5:
            return True
        # Handwriting passes for Latin, but cannot be read.
        is_long = np.bincount(self.characters.line, minlength=len(is_writing)) >= 6
        chances = self.characters.chance[(is_writing & is_long)[self.characters.line]]
        return bool(len(chances) > 60 and chances.mean() < 0.68)

    @property
    def is_unknown_script(self) -> bool:
        return self.looks_foreign and not self._may_show_through

    @cached_property
    def is_text(self) -> Mask:
        """Specks, show-through and bits of pictures also come as bands."""
        letters = np.array([sum(map(str.isalnum, text)) for text in self.texts])
        is_writing = (self._shares[:, Kind.NOT_TEXT] < 0.5) & ((self._sizes > 0.7) | (letters > 3))
        is_read = (letters > 0) & (self.confidences > self._confidence_needed(letters))
        is_read &= self._darkness > 0.5
        if self.is_unknown_script:
            is_read |= np.array([band.letters for band in self.survey.bands]) >= 3
        elif self._may_show_through:
            is_read &= self._shares[:, Kind.LATIN] > 0.7
        return np.asarray(is_writing & is_read)

    @property
    def has_unread_lines(self) -> bool:
        """Was a good part of the writing left out, as lines of another script would be?"""
        frames = self.evidence.sum(axis=1)
        is_lost = self._is_clearly_writing & ~self.is_text & (frames > 30) & (self._darkness > 0.8)
        is_lost &= ~self._boxes.lie_within(self.survey.pictures)
        return bool(
            not self.is_mirrored and frames[is_lost].sum() > 0.1 * frames[self.is_text].sum()
        )

    @property
    def merit(self) -> float:
        """How much was read as upright Latin, to compare two ways up of one page."""
        return float(self.evidence[:, Kind.LATIN] @ (self.confidences**2 * self.is_text))

    @cached_property
    def _sizes(self) -> Floats:
        return np.array([band.ascent / self.survey.size for band in self.survey.bands])

    @cached_property
    def _boxes(self) -> Boxes:
        return Boxes.from_rows([band.edges for band in self.survey.bands])

    @cached_property
    def _shares(self) -> Floats:
        return np.asarray(self.evidence / self.evidence.sum(axis=1, keepdims=True).clip(1e-9))

    @property
    def _is_clearly_writing(self) -> Mask:
        has_ink = self.evidence.any(axis=1)
        return np.asarray(has_ink & (self._shares[:, Kind.NOT_TEXT] < 0.3) & (self._sizes < 3))

    def _confidence_needed(self, letters: Integers) -> Floats:
        """The shorter a band and the more alone, the surer it must be."""
        needed = np.interp(letters, (1, 2, 4, 12, 30), (0.95, 0.92, 0.9, 0.88, 0.6))
        needed[self._adjoin((letters >= 12) & (self.confidences > 0.9)) & (letters > 2)] *= 0.75
        if letters.sum() > 100:  # less is asked of a page that is worn all over
            usual = np.quantile(self.confidences, 0.3, weights=letters, method="inverted_cdf")
            needed *= usual**3
        # A page number or a drop capital is short and alone by nature.
        needed[(self._shares[:, Kind.LATIN] > 0.85) & (self._sizes > 0.9) & (letters <= 3)] -= 0.25
        in_picture = self._boxes.lie_within(self.survey.pictures)
        return np.where(in_picture, np.where(letters < 4, 1, 0.85), needed)

    def _adjoin(self, is_sure: Mask) -> Mask:
        """Which bands lie right over or under a sure one of their own size, as a paragraph's do."""
        boxes, sure = self._boxes, self._boxes[is_sure]
        reach = 1.5 * sure.height
        around = Boxes(sure.left, sure.top - reach, sure.right, sure.bottom + reach)
        usual = np.median(self._sizes[is_sure]) if is_sure.any() else 1
        return np.asarray(boxes.lie_within(around) & (np.abs(self._sizes / usual - 1) < 0.3))

    @property
    def _may_show_through(self) -> bool:
        ink, paper = self.sheet.tones
        return self.is_mirrored or paper - ink <= FAINT

    @property
    def _darkness(self) -> Floats:
        """The darkest ink of each band, where the page's own ink is 1."""
        return np.maximum.reduceat(self.strip.ink[6:-6].max(axis=0), self.strip.starts) / 255


def read_sheet(sheet: Sheet, layout: Layout, reader: Reader) -> Reading | None:
    """None if nothing on the sheet could be a line."""
    found = survey(sheet.marks, layout.lines, sheet.cleaning.remove_furniture)
    if not found.bands:
        return None
    if sheet.faint_ink is not None:
        stretch_over_faint_ink(found.bands, found.gutters, sheet.faint_ink)
    strip = cut_strip(sheet, found.bands)
    frames = reader.look(strip.ink, strip.starts)
    characters = decode(frames, strip.starts)
    if _reread_italic_capitals(strip, frames, characters, reader):
        characters = decode(frames, strip.starts)
    return Reading(sheet, found, strip, frames, characters, reader.caution)


def _reread_italic_capitals(
    strip: Strip, frames: Frames, characters: Characters, reader: Reader
) -> bool:
    """Stood upright they are roman capitals, which the reader knows far better. Works in place."""
    capitals = np.bincount(characters.line, np.strings.isupper(as_characters(characters.code)))
    seams = np.append(strip.starts - GAP // 2, strip.ink.shape[1])
    has_changed = False
    for band in np.flatnonzero(capitals >= np.maximum(4, 0.6 * np.bincount(characters.line))):
        ink = strip.ink[:, seams[band] : seams[band + 1]]
        if (slant := slant_of_upright_elements(ink > 127)) > ITALIC:
            ink[:] = shear(ink, slant)
            frames.replace_from(int(seams[band]), reader.look(ink, np.zeros(1, np.int64)))
            has_changed = True
    return has_changed
