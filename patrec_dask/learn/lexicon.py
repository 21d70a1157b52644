"""Settle doubtful characters by the words of the archive and of the user's list."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np

from patrec_dask.errors import UsageError
from patrec_dask.page import Floats, Integers, Page

MOST_WORDS = 100_000
TRUSTED = 0.8  # the confidence of a word that the lexicon learns
CONFIDENT = 0.97  # a character at least this sure is never changed
LISTED = 5  # a word of the user's list counts as seen so often
UNSEEN = 0.08  # and any other word so often
_PUNCTUATION = ".,;:!?()[]\"'“”„‘’«»*"

Lexicon = dict[str, int]


def as_entry(word: str) -> str:
    return word.strip(_PUNCTUATION).casefold()


def trusted_words(page: Page) -> Iterable[str]:
    pairs = zip(page.word_texts, page.word_confidences.tolist(), strict=True)
    entries = (as_entry(text) for text, confidence in pairs if confidence >= TRUSTED)
    return (entry for entry in entries if len(entry) > 1 and entry.isalpha())


def build_lexicon(seen: Counter[str], listed: Iterable[str]) -> Lexicon:
    lexicon = dict(sorted(seen.items(), key=lambda item: (-item[1], item[0]))[:MOST_WORDS])
    for word in listed:
        lexicon[word] = lexicon.get(word, 0) + LISTED
    return lexicon


def read_word_list(path: Path) -> list[str]:
    """Any text will do: its words are taken, however they are parted."""
    try:
        text = unicodedata.normalize("NFC", path.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"The word list {path} cannot be opened ({error.strerror}).") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"The word list {path} is not UTF-8 text; save it as UTF-8.") from error
    return sorted(set(re.findall(r"[^\W\d_]{2,}", text.casefold())))


def support_for_rivals(
    lexicon: Lexicon, words: Integers, first: list[str], second: list[str], odds: Floats
) -> Floats:
    """By how much the lexicon multiplies the odds of each glyph's second reading on its first."""
    support = np.ones(len(words))
    is_open = odds > (1 - CONFIDENT) / CONFIDENT
    doubtful = np.unique(words[is_open])
    starts, stops = (np.searchsorted(words, doubtful, side).tolist() for side in ("left", "right"))
    for start, stop in zip(starts, stops, strict=True):
        places = sorted((i for i in range(start, stop) if is_open[i]), key=lambda i: -odds[i])[:4]
        totals = {place: [0.0, 0.0] for place in places}
        for swaps in product((0, 1), repeat=len(places)):
            letters, weight = first[start:stop], 1.0
            for place, swap in zip(places, swaps, strict=True):
                if swap:
                    letters[place - start] = second[place]
                    weight *= odds[place]
            weight *= (lexicon.get(as_entry("".join(letters)), 0) + UNSEEN) ** 0.8
            for place, swap in zip(places, swaps, strict=True):
                totals[place][swap] += weight
        for place, (kept, swapped) in totals.items():
            support[place] = swapped / kept / odds[place]
    return support
