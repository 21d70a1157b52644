"""What a transcriber knows of print, and one line's worth of ink cannot tell the reader."""

import re
from dataclasses import replace

import numpy as np

from patrec_dask.layout.boxes import Boxes
from patrec_dask.page import Integers, Mask, as_characters
from patrec_dask.reader.decoding import Characters
from patrec_dask.recognise.habits import weigh_by_habit

# In many founts each pair is one sort, or as good as one. Only the neighbours tell them apart.
_LOOK_ALIKES = (
    (re.compile(r"(?<![^\W\d_])J(?=[chnmlſsfrtd]+[a-zäöüſ]*\b)(?![rnh]\b)"), "I"),  # Fraktur
    (re.compile(r"(?<![^\W\d_])[Il](?=\d|[,.]\d\d)|(?<=\d)I(?![^\W\d_])|(?<=\d)l(?=\d)"), "1"),
    (re.compile(r"(?<=\d)[Oo](?=\d)|(?<=\d\d)[Oo](?![^\W\d_])"), "0"),
    (re.compile(r"(?<=[A-Z]{2})0(?!\d)|(?<!\d)0(?=[A-Z]{2})"), "O"),
    (re.compile(r'(?<=[^\W\d_])["”](?=[a-zà-ÿ])'), "’"),
    (re.compile(r"ſ(?![\w’'\-]|\n)"), "f"),  # a long s never ends a word
)


def are_strays(characters: Characters) -> Mask:
    """Bits of rules and specks, which come at the ends of lines."""
    is_first = np.diff(characters.line, prepend=-1) != 0
    is_last = np.diff(characters.line, append=-1) != 0
    stands_alone = (
        characters.starts_word & np.append(characters.starts_word[1:], True)[: len(is_last)]
    )
    letters = as_characters(characters.code)
    is_speck = (
        stands_alone
        & ~np.strings.isalnum(letters)
        & (characters.chance < np.where(np.isin(letters, list(".,;:?!")), 0.6, 0.85))
    )
    return np.asarray((is_first | is_last) & (is_speck | (letters == "|")))


def apply_conventions(characters: Characters, boxes: Boxes) -> Characters:
    if not len(characters):
        return characters
    characters = replace(characters, starts_word=_close_up_spaced_words(characters, boxes))
    characters = weigh_by_habit(characters)
    code, rival = characters.code.copy(), characters.rival.copy()

    ends_line = np.diff(characters.line, prepend=-1) != 0
    spelled = np.where(ends_line, "\n", np.where(characters.starts_word, " ", "")) + as_characters(
        code
    )
    text, ends = "".join(spelled.tolist()), np.cumsum(np.strings.str_len(spelled))
    for pattern, meant in _LOOK_ALIKES:
        rows = np.searchsorted(ends, [match.end() for match in pattern.finditer(text)])
        code[rows] = rival[rows] = ord(meant)

    is_small = _are_small_capitals(characters, boxes)
    for column in (code, rival):
        column[is_small] = [ord(chr(point).lower()[0]) for point in column[is_small].tolist()]
    is_settled = code == rival
    chance = characters.chance + is_settled * characters.rival_chance
    return replace(
        characters,
        code=code,
        chance=chance,
        rival=rival,
        rival_chance=~is_settled * characters.rival_chance,
    )


def _close_up_spaced_words(characters: Characters, boxes: Boxes) -> Mask:
    """In a heading set L I K E  T H I S, only the widest gaps are spaces."""
    starts, line = characters.starts_word.copy(), characters.line
    is_letter = np.strings.isalpha(as_characters(characters.code))
    stands_alone = is_letter & starts & np.append(starts[1:], True)
    sizes, gaps = np.bincount(line), boxes.left - np.roll(boxes.right, 1)
    for spaced in np.flatnonzero(np.bincount(line, stands_alone) >= np.maximum(3, 0.3 * sizes)):
        rows = np.flatnonzero(line == spaced)[1:]
        usual = np.median(gaps[rows[stands_alone[rows] | stands_alone[rows - 1]]])
        is_mostly_letters = is_letter[rows].mean() > 0.6 and len(rows) >= 3
        # Any wider, and they are the cells of a table.
        if (
            is_mostly_letters
            and usual < 1.8 * np.median(boxes.height[rows])
            and _are_capitals(characters.code[rows], stands_alone[rows])
        ):
            starts[rows] &= (gaps[rows] > 1.4 * usual) | ~is_letter[rows] | ~is_letter[rows - 1]
    return starts


def _are_capitals(code: Integers, stands_alone: Mask) -> bool:
    """Or else so many stand alone that they cannot be the short words of some language."""
    return bool(
        np.strings.isupper(as_characters(code[stands_alone])).mean() > 0.7
        or stands_alone.mean() > 0.7
    )


def _are_small_capitals(characters: Characters, boxes: Boxes) -> Mask:
    """Capitals that are clearly lower than the one that starts a word stand for lower case."""
    letters, line = as_characters(characters.code), characters.line
    is_upper, word = np.strings.isupper(letters), np.cumsum(characters.starts_word) - 1
    is_small = np.zeros(len(letters), bool)
    in_capitals = (np.bincount(word, is_upper) >= 2)[word] & is_upper
    for own_line in np.unique(line[in_capitals]):
        rows = np.flatnonzero(is_upper & (line == own_line))
        rows = rows[np.isin(letters[rows], list("ABCDEFGHIKLMNOPRSTUVWXYZ"))]
        follows = (rows > 0) & is_upper[rows - 1] & ~characters.starts_word[rows]
        if follows.sum() < 2 or follows.all():
            continue
        height = boxes.height[rows]
        small, full = np.quantile(height[follows], 0.35), height[~follows].max()
        if 0.55 * full < small < 0.85 * full:
            words = np.unique(word[rows[follows & (height < (small + full) / 2)]])
            is_low = np.isin(word, words) & is_upper
            is_low[rows[~follows & (height >= (small + full) / 2)]] = False
            is_small |= is_low
    return is_small
