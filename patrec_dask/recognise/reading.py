"""Read a sheet's bands, and judge which of them are text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patrec_dask.layout.bands import stretch_over_faint_ink
from patrec_dask.layout.boxes import Boxes
from patrec_dask.layout.glyphs import inked_columns
from patrec_dask.layout.survey import Survey, survey
from patrec_dask.page import Floats, Mask
from patrec_dask.reader.decoding import Characters, decode
from patrec_dask.reader.model import Frames, Reader
from patrec_dask.reader.strips import FRAME, GAP, Kind
from patrec_dask.recognise.sheet import Sheet
from patrec_dask.recognise.strip import Strip, cut_strip
from patrec_dask.settings import Layout

FAINT = 70  # grey levels between ink and paper, below which a page may be only showing through


@dataclass(frozen=True)
class Reading:
    sheet: Sheet
    survey: Survey
    strip: Strip
    frames: Frames
    characters: Characters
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
        is_latin = (shares[:, Kind.LATIN] > 0.85) & (size > 0.9)
        is_writing = (shares[:, Kind.NOT_TEXT] < 0.5) & ((size > 0.7) | (letters > 3))
        needed = np.interp(letters, (1, 2, 4, 12, 30), (0.9, 0.8, 0.72, 0.6, 0.4))
        needed = np.where(self._in_picture, np.where(letters < 4, 1, 0.85), needed - 0.2 * is_latin)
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

    @property
    def _in_picture(self) -> Mask:
        bands = Boxes.from_rows([band.edges for band in self.survey.bands])
        return bands.lie_within(self.survey.pictures)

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
    return Reading(sheet, found, strip, frames, decode(frames, strip.starts, reader.caution))
