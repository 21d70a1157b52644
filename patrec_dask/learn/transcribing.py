"""Find which glyph stands for which letters of a page's transcription.

In a script that the reader does not know, all there is to start from is the lengths of words.
Each alignment then says what each cluster stands for, which makes the next one better.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from patrec_dask.learn.alignment import is_right_to_left, letters_of, spread
from patrec_dask.page import Finding, Integers, Mask, Page

ROUNDS = 5
FAIR_MATCH = 0.5  # the share of glyphs that must agree, or the text is not this page's


@dataclass(frozen=True)
class Transcribed:
    page: Page
    clusters: Integers
    text: str


@dataclass(frozen=True)
class Aligned:
    """`texts` and `is_sure` have a row for each glyph of the page."""

    texts: list[str]
    is_sure: Mask
    lines: dict[int, str]  # the text of each line that could be placed


class _Alignment:
    def __init__(self, given: Transcribed) -> None:
        glyphs = given.page.glyphs
        self.given, self.order = given, np.arange(len(glyphs))
        self.is_unknown = given.page.finding is Finding.UNKNOWN_SCRIPT
        if is_right_to_left(given.text) and not is_right_to_left(given.page.text):
            self.order = np.lexsort((-self.order, glyphs["line"]))
        self.lines, self.clusters = glyphs["line"][self.order], given.clusters[self.order].tolist()
        self.starts = (np.diff(glyphs["word"][self.order], prepend=-1) != 0).tolist()
        self.guesses = [given.page.spellings[row] for row in self.order]
        self.texts, self.fitted_starts = self.guesses, self.starts

    def pairs_by_word_lengths(self) -> list[tuple[int, str]]:
        edges = [*np.flatnonzero(self.starts).tolist(), len(self.starts)]
        ours = [self.clusters[start:stop] for start, stop in pairwise(edges)]
        theirs = [letters_of(word) for word in self.given.text.split()]
        blocks = Levenshtein.editops([*map(len, ours)], [*map(len, theirs)]).as_matching_blocks()
        matched = (
            (block.a + n, block.b + n)
            for block in blocks
            if block.size > 1
            for n in range(block.size)
        )
        return [pair for a, b in matched for pair in zip(ours[a], theirs[b], strict=True)]

    def refine(self, names: dict[int, str]) -> list[tuple[int, str]]:
        if self.is_unknown:
            self.guesses = [names.get(cluster, "\ufffd") for cluster in self.clusters]
        self.texts, self.fitted_starts = spread(self.given.text, self.guesses, self.starts)
        return list(zip(self.clusters, self.texts, strict=True))

    def result(self) -> Aligned:
        agrees = np.array(self.texts) == np.array(self.guesses)
        beside = np.pad(agrees, 1, constant_values=True)
        is_short = np.array([len(letters_of(text)) <= 3 and " " not in text for text in self.texts])
        is_sure = (agrees | beside[:-2] & beside[2:]) & is_short & (agrees.mean() > FAIR_MATCH)
        back = np.argsort(self.order)
        lines = (
            self._fitted_lines(agrees) if agrees.mean() > FAIR_MATCH else self._lines_by_length()
        )
        return Aligned([self.texts[row] for row in back], is_sure[back], lines)

    def _fitted_lines(self, agrees: Mask) -> dict[int, str]:
        lines = {}
        for line in np.unique(self.lines).tolist():
            rows = np.flatnonzero(self.lines == line)
            if agrees[rows].mean() > 0.7 and max(len(self.texts[row]) for row in rows) <= 4:
                lines[line] = " ".join(
                    "".join(" " * self.fitted_starts[row] + self.texts[row] for row in rows).split()
                )
        return lines

    def _lines_by_length(self) -> dict[int, str]:
        """Where letters join, only whole lines can be paired: in order, and of like length."""
        typed = [" ".join(line.split()) for line in self.given.text.splitlines() if line.strip()]
        page_lines = self.given.page.text_lines
        if not self.is_unknown or not typed or not page_lines:
            return {}
        widths = np.array([max(line.box.width, line.box.height) for line in page_lines], np.float64)
        lengths = np.array([len(line) for line in typed], np.float64)
        misfit = np.abs(
            np.log(
                widths[:, None] / np.quantile(widths, 0.7) / (lengths / np.quantile(lengths, 0.7))
            )
        )
        return {
            page_lines[a].words[0].line: typed[b]
            for a, b in _pair_in_order(misfit)
            if misfit[a, b] < 0.25
        }


def align(pages: Sequence[Transcribed]) -> list[Aligned]:
    alignments = [_Alignment(page) for page in pages]
    pairs = [pair for own in alignments if own.is_unknown for pair in own.pairs_by_word_lengths()]
    for _ in range(ROUNDS if any(own.is_unknown for own in alignments) else 1):
        votes: dict[int, Counter[str]] = defaultdict(Counter)
        for cluster, text in pairs:
            votes[cluster][text] += 1
        names = {cluster: own.most_common(1)[0][0] for cluster, own in votes.items()}
        pairs = [pair for own in alignments for pair in own.refine(names)]
    return [own.result() for own in alignments]


def _pair_in_order(misfit: np.ndarray, unpaired: float = 0.3) -> list[tuple[int, int]]:
    """The cheapest pairing of rows with columns that keeps the order of both."""
    gain = np.zeros(np.add(misfit.shape, 1))
    for a, row in enumerate(2 * unpaired - misfit):
        gain[a + 1, 1:] = np.maximum.accumulate(np.maximum(gain[a, 1:], gain[a, :-1] + row))
    pairs, (a, b) = [], misfit.shape
    while a and b:
        if gain[a, b] == gain[a - 1, b]:
            a -= 1
        elif gain[a, b] == gain[a, b - 1]:
            b -= 1
        else:
            a, b = a - 1, b - 1
            pairs.append((a, b))
    return pairs[::-1]
