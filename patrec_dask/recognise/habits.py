"""Settle doubtful characters by how the rest of their page spells, whatever its language."""

from dataclasses import replace

import numpy as np

from patrec_dask.page import Floats, Integers, as_characters
from patrec_dask.reader.decoding import SPACE, Characters

SURE = 0.9
UNSEEN = 0.3  # the count of three letters that the page does not have


def weigh_by_habit(characters: Characters) -> Characters:
    code, rival = characters.code, characters.rival
    support = _against_rare_letters(characters) * _for_usual_spellings(characters)
    first, second = characters.chance, characters.rival_chance * support
    share, total = first / (first + second).clip(1e-9), first + characters.rival_chance
    swap = share < 0.5
    return replace(
        characters,
        code=np.where(swap, rival, code),
        rival=np.where(swap, code, rival),
        chance=total * np.maximum(share, 1 - share),
        rival_chance=total * np.minimum(share, 1 - share),
    )


def _against_rare_letters(characters: Characters) -> Floats:
    """A doubtful ł or ſ is unlikely on a page that has no sure one, if l or f would do."""
    code, rival = characters.code, characters.rival
    which = np.unique(code, return_inverse=True)[1]
    sure = np.bincount(which, characters.chance > SURE)[which]
    is_stray = (code > 127) & (rival > 0) & (rival <= 127) & (sure < len(code) / 700)
    return np.where(is_stray, 1 + len(code) / 100, 1.0)


def _for_usual_spellings(characters: Characters) -> Floats:
    """Between two letters, by how often the page has each run of three that they would make."""
    points, which = np.unique([characters.code, characters.rival], return_inverse=True)
    first, second = np.strings.lower(as_characters(points))[which.reshape(2, -1)]
    is_open = (
        np.strings.isalpha(first) & np.strings.isalpha(second) & (characters.rival_chance > 0.02)
    )
    places = np.arange(len(first)) + np.cumsum(characters.starts_word) + 2
    text, is_sure = np.full(places[-1] + 3, SPACE), np.ones(places[-1] + 3, bool)
    text[places], is_sure[places] = first.view(np.uint32), characters.chance > SURE

    def runs(letters: Integers) -> Integers:
        return np.asarray(letters[..., :-2] << 42 | letters[..., 1:-1] << 21 | letters[..., 2:])

    is_sure[places[is_open]] = False
    seen = np.sort(runs(text)[is_sure[:-2] & is_sure[1:-1] & is_sure[2:]])
    around = np.stack([text[places[is_open][:, None] + np.arange(-2, 3)]] * 2)
    around[1, :, 2] = second.view(np.uint32)[is_open]
    counts = np.searchsorted(seen, runs(around), "right") - np.searchsorted(seen, runs(around))
    kept, swapped = np.log(counts + UNSEEN).mean(axis=2)
    support = np.ones(len(first))
    support[is_open] = np.exp(swapped - kept)
    return support
