"""Set a line of type as a compositor or a typist would, keeping the cuts between letters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from patrec_dask.reader.training.typefaces import ASCENT, Sort, Typeface

BASELINE, CANVAS = 64, 104
DESCENT = round(0.3 * ASCENT)

Word = list[tuple[str, Sort]]

_LIGATURES = {"ffi": "ﬃ", "ffl": "ﬄ", "ff": "ﬀ", "fi": "ﬁ", "fl": "ﬂ", "ſt": "ﬅ", "st": "ﬆ"}
_PIECES = re.compile("|".join([*_LIGATURES, "."]))


@dataclass
class SetLine:
    """Ink on a canvas whose baseline is row BASELINE."""

    ink: NDArray[np.uint8]
    text: str = ""
    cuts: list[float] = field(default_factory=list)
    centres: list[float] = field(default_factory=list)  # of each character but the spaces


def latin_words(words: Iterator[str], face: Typeface, random: Random) -> Iterator[Word]:
    """Dress the words in the habits of one printing house."""
    is_fraktur = face.style == "blackletter"
    is_typed = face.style == "typewriter"
    long_s = not is_typed and "ſ" in face.characters and random.random() < 0.2 + 0.7 * is_fraktur
    ligatures = not is_typed and random.random() < 0.7
    small_e = is_fraktur and random.random() < 0.5
    capitals = 0 if is_fraktur else random.choices((0.02, 0.3, 1), (88, 4, 8))[0]
    small_capitals = not is_typed and random.random() < 0.4

    def sort(piece: str) -> Sort:
        if small_e and piece in "äöü":
            return _with_e_above(face["aou"["äöü".index(piece)]], face["e"])
        return face[piece]

    for word in words:
        if random.random() < capitals:
            shrink = [small_capitals and c.islower() for c in word if c != "ß"]
            word = word.replace("ß", "").upper()
            if len(word) == len(shrink) and face.characters >= set(word):
                sorts = (
                    face[c].scaled(0.76) if s else face[c]
                    for c, s in zip(word, shrink, strict=True)
                )
                yield list(zip(word, sorts, strict=True))
            continue
        if long_s:
            word = re.sub(r"s(?=\w)", "ſ", word)
        if not face.characters >= set(word):
            word = "".join(c for c in word if c in face.characters)
        pieces: Word = []
        for piece in _PIECES.findall(word):
            if ligatures and _LIGATURES.get(piece, "") in face.characters:
                pieces.append((piece, face[_LIGATURES[piece]]))
            else:
                pieces += [(c, sort(c)) for c in piece]
        if not is_typed and random.random() < 0.005:
            note = str(random.randint(1, 9))
            pieces.append((note, face[note].scaled(0.6, raised=ASCENT // 2)))
        yield pieces


def strange_words(face: Typeface, other: Typeface | None, random: Random) -> Iterator[Word]:
    """Words of an invented script: Latin look-alikes, mirrored letters and another script's."""
    look_alikes = random.uniform(0, 0.5)
    borrowed = random.choice((0, 0.5, 1))
    letters = [c for c in other.letters if ord(c) > 0x900][:90] if other else []

    def invent() -> Sort:
        if random.random() < look_alikes:
            return face[random.choice("aceopxyvuniks")]
        if other and letters and random.random() < borrowed:
            return other[random.choice(letters)].scaled(random.uniform(0.8, 1))
        if random.random() < 0.4:
            return face[random.choice("BDFGHJKLMNPRTUEAQY")].scaled(0.7).flipped(_any_flip(random))
        return face[random.choice("acefghjkrstyz2345679&áèôãç")].flipped(_any_flip(random))

    script = [invent() for _ in range(30)]
    while True:
        yield [("?", sort) for sort in random.choices(script, k=random.randint(2, 9))]


def set_line(words: Iterator[Word], face: Typeface, width: int, random: Random) -> SetLine:
    """Set words until `width` pixels are full. The last one may be broken with a hyphen."""
    is_typed = face.style == "typewriter"
    space = face["n"].advance if is_typed else ASCENT * random.uniform(0.26, 0.8)
    tracking = random.uniform(-2.5, 1.5) if is_typed else random.gauss(0, 0.9)
    spaced_out = random.choices((0, 0.25, 1), (88, 8, 4))[0] * (not is_typed)
    jitter = random.choice((0, 0.3, 0.9 if is_typed else 0.6))
    line = SetLine(np.zeros((CANVAS, width + 4 * ASCENT), np.uint8))
    pen = 8.0
    for word in filter(None, words):
        extra = ASCENT * random.uniform(0.12, 0.4) * (random.random() < spaced_out)
        ends = pen + np.cumsum([sort.advance + tracking + extra for _, sort in word])
        is_last = ends[-1] > width
        if is_last:
            word = word[: int(np.searchsorted(ends, width - ASCENT))]
            if not word:
                break
            if word[-1][0].isalpha() and "-" in face.characters and random.random() < 0.6:
                word = [*word, ("-", face["-"])]
        if line.text:
            line.text += " "
        pen = _set_word(line, word, pen + extra * 0.6, tracking + extra, jitter, random)
        pen += space * random.uniform(0.9, 1.15) + extra * 0.9
        if random.random() < (0.3 if word[-1][0] in ".:;?!" else 0.01):
            pen += ASCENT * random.uniform(0.4, 2)
        if is_last:
            break
    line.ink = line.ink[:, : int(max(line.cuts, default=0)) + 8]
    return line


def _set_word(
    line: SetLine, word: Word, pen: float, tracking: float, jitter: float, random: Random
) -> float:
    last_edge = None
    for text, sort in word:
        height, width = sort.ink.shape
        x = max(0, round(pen + sort.left + random.gauss(0, jitter)))
        y = max(0, round(BASELINE + sort.top + random.gauss(0, jitter)))
        place = line.ink[y : y + height, x : x + width]
        strength = random.uniform(1 - 0.5 * jitter, 1)  # keys are struck unevenly
        ink = (sort.ink[: place.shape[0], : place.shape[1]] * strength).astype(np.uint8)
        np.maximum(place, ink, out=place)
        line.cuts.append(x - 1 if last_edge is None else (last_edge + x) / 2)
        line.cuts += [x + width * part / len(text) for part in range(1, len(text))]
        line.centres += [x + width * (part + 0.5) / len(text) for part in range(len(text.strip()))]
        line.text += text
        last_edge = x + width
        pen += sort.advance + tracking
    line.cuts.append((last_edge or 0) + 1)
    return pen


def _with_e_above(vowel: Sort, e: Sort) -> Sort:
    """The umlaut of older German print."""
    small = e.scaled(0.5).ink
    rise = small.shape[0] + 2
    spare = max(0, vowel.ink.shape[1] - small.shape[1])
    ink = np.pad(vowel.ink, ((rise, 0), (0, max(0, small.shape[1] - vowel.ink.shape[1]))))
    bold = cv2.dilate(small, np.ones((2, 1), np.uint8))
    ink[: small.shape[0], spare // 2 : spare // 2 + small.shape[1]] = bold
    return Sort(ink, vowel.left, vowel.top - rise, vowel.advance)


def _any_flip(random: Random) -> tuple[int, ...]:
    return random.choice(((0,), (1,), (1,), (0, 1)))
