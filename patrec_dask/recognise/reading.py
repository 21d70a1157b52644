"""Read a sheet's bands, and judge which of them are text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patrec_dask.imaging.strokes import shear, slant_of_upright_elements
from patrec_dask.layout.bands import stretch_over_faint_ink
from patrec_dask.layout.boxes import Boxes
from patrec_dask.layout.glyphs import inked_columns
from patrec_dask.layout.survey import Survey, survey
from patrec_dask.page import Floats, Mask, as_characters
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
    def is_unknown_script(self) -> bool:
        if self._may_show_through:
            return False
        is_writing = self.evidence[:, Kind.NOT_TEXT] < 0.3 * self.evidence.sum(axis=1)
        is_writing &= self._sizes < 3
        if self.evidence[is_writing].sum() < 0.25 * self.evidence.sum():
            return False
        if self.evidence[is_writing, Kind.OTHER_SCRIPT].sum() > 60 and self.share(Kind.LATIN) < 0.5:
            return True
        # Handwriting passes for Latin, but cannot be read.
        is_writing &= np.bincount(self.characters.line, minlength=len(is_writing)) >= 6
        chances = self.characters.chance[is_writing[self.characters.line]]
        return bool(len(chances) > 60 and chances.mean() < 0.68)

    @cached_property
    def is_text(self) -> Mask:
        """Specks, show-through and bits of pictures also come as bands. The shorter, the surer."""
        shares = self.evidence / self.evidence.sum(axis=1, keepdims=True).clip(1e-9)
        letters = np.array([sum(map(str.isalnum, text)) for text in self.texts])
        size = self._sizes
        is_number = (shares[:, Kind.LATIN] > 0.85) & (size > 0.9) & (letters <= 3)  # of the page?
        is_writing = (shares[:, Kind.NOT_TEXT] < 0.5) & ((size > 0.7) | (letters > 3))
        needed = np.interp(letters, (1, 2, 4, 12, 30), (0.95, 0.92, 0.9, 0.88, 0.6))
        needed *= np.where(
            self._adjoin((letters >= 12) & (self.confidences > 0.9)) & (letters > 2), 0.75, 1
        )
        if letters.sum() > 100:  # less is asked of a page that is worn all over
            needed *= (
                np.quantile(self.confidences, 0.3, weights=letters, method="inverted_cdf") ** 3
            )
        needed = np.where(
            self._boxes.lie_within(self.survey.pictures),
            np.where(letters < 4, 1, 0.85),
            needed - 0.25 * is_number,
        )
        is_read = (letters > 0) & (self.confidences > needed) & (self._darkness > 0.5)
        if self.is_unknown_script:
            is_read |= np.array([band.letters for band in self.survey.bands]) >= 3
        elif self._may_show_through:
            is_read &= shares[:, Kind.LATIN] > 0.7
        return np.asarray(is_writing & is_read)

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
