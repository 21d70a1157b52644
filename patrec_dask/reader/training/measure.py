"""Measure a finished reader on lines that it was not trained on, and make its confidence honest."""

import string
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
        # Whether a space stands before a comma is the transcriber's habit.
        bare = ([word.strip(string.punctuation) for word in own] for own in (words, truth.split()))
        for block in Levenshtein.editops(*bare).as_matching_blocks():
            matched[block.a : block.a + block.size] = True
        is_right += matched.tolist()
    chances = np.multiply.reduceat(characters.chance, np.flatnonzero(characters.starts_word))
    # Transcribers slip too: as often as the reader's surest words seem to be wrong.
    is_surest = chances >= np.median(chances)
    transcribed_right = np.array(is_right)[is_surest].mean()
    # The power at which as many of the other words are expected to match as do.
    powers = np.geomspace(0.5, 4, 100)
    expected = transcribed_right * (chances[~is_surest] ** powers[:, None]).sum(axis=1)
    misses = np.abs(expected - np.array(is_right)[~is_surest].sum())
    return Measurement(
        errors / sum(len(line.text) for line in lines), float(powers[misses.argmin()])
    )


def at_reading_height(ink: Grey) -> Grey:
    width = max(1, round(ink.shape[1] * HEIGHT / ink.shape[0]))
    return as_grey(cv2.resize(ink, (width, HEIGHT), interpolation=cv2.INTER_AREA))
