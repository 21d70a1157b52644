"""Training examples, as the reader will meet them: worn lines, loosely cropped to their band."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from patrec_dask.reader.lines import CutLine
from patrec_dask.reader.strips import HEIGHT, Kind
from patrec_dask.reader.training import typeset
from patrec_dask.reader.training.prose import Prose
from patrec_dask.reader.training.typefaces import ASCENT, OTHER_SCRIPTS, Typeface
from patrec_dask.reader.training.typeset import BASELINE, DESCENT
from patrec_dask.reader.training.wear import Ink, grain, show_through, wear

WORKING_HEIGHT = 48  # lines are worn at about a scan's resolution, then reduced
STYLE_SHARES = {"roman": 50, "italic": 15, "sans": 8, "typewriter": 17, "blackletter": 10}


@dataclass(frozen=True)
class Example:
    ink: NDArray[np.uint8]
    kind: Kind
    text: str | None = None  # None where there is nothing to read
    cuts: NDArray[np.float64] | None = None  # None where they are not known
    is_real: bool = False
    centres: NDArray[np.float64] | None = None


@dataclass
class Examples:
    """Draws examples at random, none wider than asked."""

    typefaces: dict[str, list[Typeface]]
    prose: Prose
    real_lines: list[CutLine]
    random: Random

    def real(self, width: int) -> Example:
        return self.worn(self.random.choice(self.real_lines), width)

    def worn(self, line: CutLine, width: int) -> Example:
        random, height = self.random, line.ink.shape[0]
        top, bottom = height * random.uniform(-0.12, 0.04), height * random.uniform(0.97, 1.12)
        ink, _ = self._crop(line.ink, top, bottom, width)
        if random.random() < 0.75:
            ink = wear(ink, random, severity=0.6)
        scanned = self._scan(ink)
        centres = (
            None if line.centres is None else line.centres * scanned.shape[1] / line.ink.shape[1]
        )
        return self._sometimes_turned(Example(scanned, Kind.LATIN, line.text, None, True, centres))

    def clutter(self, width: int) -> Example:
        return Example(self._scan(self._clutter(width)), Kind.NOT_TEXT, "")

    def rendered(self, width: int) -> Example:
        random = self.random
        chance = random.random()
        if chance < 0.03:
            return self.clutter(width)
        face = self._any_typeface()
        is_strange = chance < 0.11
        if is_strange:
            other = random.choice([*self.typefaces.get(OTHER_SCRIPTS, []), None])
            words = typeset.strange_words(face, other, random)
        else:
            is_german = face.style == "blackletter" and random.random() < 0.8
            words = typeset.latin_words(self.prose.words("de" if is_german else None), face, random)
            words = (w for w in words if all(c in self.prose.alphabet for t, _ in w for c in t))
        line = typeset.set_line(words, face, round(width * 1.4), random)
        top = BASELINE - ASCENT * random.uniform(1, 1.27)
        bottom = BASELINE + DESCENT * random.uniform(0.8, 1.55)
        ink, scale = self._crop(self._among_neighbours(line.ink), top, bottom, width)
        scanned = self._scan(wear(ink, random))
        scale *= scanned.shape[1] / ink.shape[1]
        cuts, centres = np.array(line.cuts) * scale, np.array(line.centres) * scale
        if is_strange:
            return Example(scanned, Kind.OTHER_SCRIPT, None, cuts)
        return self._sometimes_turned(
            Example(scanned, Kind.LATIN, line.text, cuts, centres=centres)
        )

    def _any_typeface(self) -> Typeface:
        styles = [style for style in self.typefaces if style != OTHER_SCRIPTS]
        style = self.random.choices(styles, [STYLE_SHARES.get(s, 20) for s in styles])[0]
        return self.random.choice(self.typefaces[style])

    def _among_neighbours(self, ink: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Add the edges of the lines above and below, and now and then an underline."""
        random = self.random
        crowded = ink.copy()
        if random.random() < 0.4:
            pitch = round(ASCENT * random.uniform(1.25, 1.6))
            other = np.roll(ink, random.randrange(ink.shape[1]), axis=1)
            np.maximum(crowded[:-pitch], other[pitch:], out=crowded[:-pitch])
            np.maximum(crowded[pitch:], other[:-pitch], out=crowded[pitch:])
        if random.random() < 0.04:
            row = BASELINE + random.randint(2, DESCENT)
            start, stop = sorted(random.choices(range(ink.shape[1]), k=2))
            crowded[row : row + random.randint(2, 3), start:stop] = 255
        return crowded

    def _crop(
        self, ink: NDArray[np.uint8], top: float, bottom: float, width: int
    ) -> tuple[Ink, float]:
        """The band at working height, a little stretched, slanted and tilted; and its x scale."""
        random = self.random
        y_scale = WORKING_HEIGHT / (bottom - top)
        widest = (width - 2) * WORKING_HEIGHT / HEIGHT / ink.shape[1]
        x_scale = min(y_scale * random.uniform(0.84, 1.16), widest)
        slant = random.gauss(0, 0.04) * x_scale
        tilt = random.gauss(0, 2) / ink.shape[1]
        matrix = np.array(
            [
                [x_scale, slant, -slant * (top + bottom) / 2],
                [tilt, y_scale, -top * y_scale - tilt * ink.shape[1] / 2],
            ]
        )
        size = max(8, round(ink.shape[1] * x_scale)), WORKING_HEIGHT
        return np.asarray(cv2.warpAffine(ink, matrix, size) / np.float32(255), np.float32), x_scale

    def _scan(self, ink: Ink) -> NDArray[np.uint8]:
        if self.random.random() < 0.12:
            ink = show_through(ink, self.random)
        size = round(ink.shape[1] * HEIGHT / WORKING_HEIGHT), HEIGHT
        method = self.random.choice((cv2.INTER_AREA, cv2.INTER_LINEAR))
        return (cv2.resize(ink, size, interpolation=method) * 255).astype(np.uint8)

    def _clutter(self, width: int) -> Ink:
        """Hatching, half-tones, stains and page edges."""
        random = self.random
        shape = WORKING_HEIGHT, random.randint(24, width)
        field = grain(shape, random.choice((0.8, 1.6, 3, 6)), random) * random.random()
        field = field + grain(shape, 12, random) * random.random()
        if random.random() < 0.5:
            rows, columns = np.indices(shape)
            angle = random.choice((0, np.pi / 2, random.uniform(0, np.pi)))
            across = rows * np.cos(angle) + columns * np.sin(angle)
            field += np.sin(across / random.uniform(0.7, 6) + 2 * grain(shape, 12, random))
        return wear((field / field.std() > random.uniform(-0.5, 2)).astype(np.float32), random)

    def _sometimes_turned(self, example: Example) -> Example:
        if self.random.random() < 0.035:
            return Example(example.ink[::-1, ::-1], Kind.UPSIDE_DOWN)
        return example
