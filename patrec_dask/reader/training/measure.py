"""Measure a finished reader on lines that it was not trained on, and make its confidence honest."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from patrec_dask.imaging.arrays import as_grey
from patrec_dask.page import Grey
from patrec_dask.reader.decoding import decode
from patrec_dask.reader.lines import CutLine
from patrec_dask.reader.model import Reader
from patrec_dask.reader.strips import HEIGHT, join_lines
from patrec_dask.reader.training.alphabet import conflate


class Measurement(NamedTuple):
    character_error_rate: float
    caution: float


def measure(reader: Reader, lines: Sequence[CutLine]) -> Measurement:
    strip, starts = join_lines([at_reading_height(line.ink) for line in lines])
    characters = decode(reader.look(strip, starts), starts)
    errors, is_right = 0, []
    for line, text in zip(lines, characters.texts(len(lines)), strict=True):
        truth, words = conflate(line.text), conflate(text).split()
        errors += Levenshtein.distance(truth, " ".join(words))
        matched = np.zeros(len(words), bool)
        for block in Levenshtein.editops(words, truth.split()).as_matching_blocks():
            matched[block.a : block.a + block.size] = True
        is_right += matched.tolist()
    chances = np.multiply.reduceat(characters.chance, np.flatnonzero(characters.starts_word))
    # The power of the words' chances at which as many are expected to be right as are.
    powers = np.geomspace(0.5, 4, 100)
    misses = np.abs((chances ** powers[:, None]).sum(axis=1) - sum(is_right))
    return Measurement(
        errors / sum(len(line.text) for line in lines), float(powers[misses.argmin()])
    )


def at_reading_height(ink: Grey) -> Grey:
    width = max(1, round(ink.shape[1] * HEIGHT / ink.shape[0]))
    return as_grey(cv2.resize(ink, (width, HEIGHT), interpolation=cv2.INTER_AREA))
