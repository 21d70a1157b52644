"""A hidden Markov model of words: the letters are its states, and glyphs what is seen of them."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from patrec_dask.learn.alignment import is_right_to_left
from patrec_dask.learn.naming import Texts
from patrec_dask.page import Floats, Integers

SMOOTHING = 0.1  # the share of each step that goes by the letters' frequency alone
_EDGE, _OTHER = 0, 1  # the states outside a word, and of a sign that no known word has


class LetterChain:
    def __init__(self, words: Mapping[str, int]) -> None:
        letters = sorted({letter for word in words for letter in word})
        self._states = {letter: state for state, letter in enumerate(letters, 2)}
        pairs = np.zeros((len(letters) + 2,) * 2)
        for word, count in words.items():
            seen = word[::-1] if is_right_to_left(word) else word  # glyphs come from the left
            for pair in pairwise([_EDGE, *map(self._states.__getitem__, seen), _EDGE]):
                pairs[pair] += count**0.5
        by_chance = np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) / max(pairs.sum(), 1)
        # A classifier's chances already hold each letter's frequency, so that is divided out.
        ratios = np.divide(pairs, by_chance, out=np.ones_like(pairs), where=by_chance > 0)
        self.steps = SMOOTHING + (1 - SMOOTHING) * ratios

    def decode(self, words: Integers, options: Texts, odds: Floats) -> Floats:
        """The chance of each glyph's options given its whole word, by forward and backward.

        `options` and `odds` are (glyphs, choices); `words` numbers the word of each glyph.
        """
        texts, which = np.unique(options, return_inverse=True)
        known = [self._states.get(text.casefold(), _OTHER) for text in texts.tolist()]
        states = np.array(known, np.intp)[which]
        ahead = self._pass(words, states, odds, self.steps)
        behind = self._pass(words[::-1], states[::-1], odds[::-1], self.steps.T)[::-1]
        chances = ahead * odds * behind
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    @staticmethod
    def _pass(words: Integers, states: Integers, odds: Floats, steps: Floats) -> Floats:
        """What the glyphs before each say of it. All words move a letter at a time."""
        is_first = np.diff(words, prepend=-1) != 0
        support = steps[_EDGE, states]
        rows, follows = np.flatnonzero(is_first), np.append(~is_first, False)
        while len(rows := rows[follows[rows + 1]] + 1):
            before = support[rows - 1] * odds[rows - 1]
            moves = steps[states[rows - 1, :, None], states[rows, None, :]]
            support[rows] = np.einsum("gi,gij->gj", before / before.sum(axis=1)[:, None], moves)
        return np.asarray(support)
