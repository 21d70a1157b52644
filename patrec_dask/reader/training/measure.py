"""Measure a finished reader on lines that it was not trained on, and make its confidence honest."""

import string
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from patrec_dask.imaging.arrays import as_grey
from patrec_dask.page import Floats, Grey, Mask
from patrec_dask.reader.decoding import Characters, decode, temper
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
        # Whether a space stands before a comma is the transcriber's habit.
        bare = ([word.strip(string.punctuation) for word in own] for own in (words, truth.split()))
        for block in Levenshtein.editops(*bare).as_matching_blocks():
            matched[block.a : block.a + block.size] = True
        is_right += matched.tolist()
    caution = _fit_caution(characters, np.array(is_right))
    return Measurement(errors / sum(len(line.text) for line in lines), caution)


def _fit_caution(characters: Characters, is_right: Mask) -> float:
    """The caution at which as many words are expected to match their transcription as do."""
    starts = np.flatnonzero(characters.starts_word)

    def word_chances(caution: float) -> Floats:
        return np.multiply.reduceat(temper(characters.chance, caution), starts)

    # Transcribers slip too: as often as the reader's surest words seem to be wrong.
    transcribed_right = is_right[word_chances(1) >= np.median(word_chances(1))].mean()
    cautions = np.linspace(1, 3, 101)
    expected = transcribed_right * np.array([word_chances(own).sum() for own in cautions])
    return float(cautions[np.abs(expected - is_right.sum()).argmin()])


def at_reading_height(ink: Grey) -> Grey:
    width = max(1, round(ink.shape[1] * HEIGHT / ink.shape[0]))
    return as_grey(cv2.resize(ink, (width, HEIGHT), interpolation=cv2.INTER_AREA))
