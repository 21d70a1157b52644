"""What the hidden Markov model adds: words are spelled with test glyphs, and read back."""

import numpy as np

from patrec_dask.errors import UsageError
from patrec_dask.learn.hmm import LetterChain
from patrec_dask.learn.naming import Texts
from patrec_dask.page import Floats
from patrec_dask.workbench.results import Words

TRIALS = 2000
CHOICES = 5  # of each glyph, that the model weighs


def spellable(words: list[str], classes: Texts) -> list[str]:
    letters = set(np.char.lower(classes).tolist())
    found = [word for word in words if letters.issuperset(word)]
    if len(found) < 4:
        raise UsageError("Too few of the listed words can be spelled with the classes; add more.")
    return found


def try_words(words: list[str], truth: Texts, classes: Texts, chances: Floats, seed: int) -> Words:
    """The model learns from half of the words, and is tried on the other half."""
    random, truth = np.random.default_rng(seed), np.char.lower(truth)
    known, unseen = np.array_split(random.permutation(spellable(words, truth)), 2)
    tried = random.choice(unseen, TRIALS).tolist()
    letters, word = np.array([*"".join(tried)]), np.repeat(np.arange(TRIALS), [*map(len, tried)])
    order = np.argsort(truth, kind="stable")
    first, last = (
        np.searchsorted(truth[order], letters),
        np.searchsorted(truth[order], letters, "right"),
    )
    glyphs = order[random.integers(first, last)]

    likeliest = np.argsort(-chances[glyphs], axis=1)[:, :CHOICES]
    options, odds = np.char.lower(classes)[likeliest], chances[glyphs[:, None], likeliest] + 1e-6
    decoded = (
        LetterChain(dict.fromkeys(known.tolist(), 1)).decode(word, options, odds).argmax(axis=1)
    )
    alone, chained = (
        float((np.bincount(word, options[np.arange(len(word)), choice] != letters) == 0).mean())
        for choice in (0, decoded)
    )
    return Words(count=TRIALS, accuracy_by_glyphs=alone, accuracy_by_hmm=chained)
