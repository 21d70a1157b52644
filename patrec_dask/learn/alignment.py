"""Fit a typed line onto the glyphs that it stands for."""

import unicodedata
from itertools import groupby

import regex
from rapidfuzz.distance import Levenshtein


def letters_of(text: str) -> list[str]:
    """Each base character with its accents: what one glyph usually stands for."""
    return list(regex.findall(r"\X", unicodedata.normalize("NFC", text)))


def spread(
    text: str, spellings: list[str], starts_word: list[bool]
) -> tuple[list[str], list[bool]]:
    """New spellings and word starts for the same glyphs, which together say exactly `text`."""
    tokens: list[tuple[str, int]] = []
    for glyph, (spelling, starts) in enumerate(zip(spellings, starts_word, strict=True)):
        tokens += [(" ", glyph)] * bool(starts and glyph) + [(spelling, glyph)]
    wanted = letters_of(" ".join(text.split()))
    owned = [""] * len(spellings)
    for step in Levenshtein.opcodes([token for token, _ in tokens], wanted):
        for offset, letter in enumerate(wanted[step.dest_start : step.dest_end]):
            source = step.src_start - 1 if step.tag == "insert" else step.src_start + offset
            owned[tokens[max(source, 0)][1]] += letter

    starts_word, after_space = [], True
    for piece in owned:
        starts_word.append(after_space or piece.startswith(" "))
        after_space = piece.endswith(" ")
    return [piece.strip() for piece in owned], starts_word


def is_right_to_left(text: str) -> bool:
    directions = [unicodedata.bidirectional(character) for character in text]
    return directions.count("R") + directions.count("AL") > directions.count("L")


def logical_order(spellings: list[str]) -> list[int]:
    """The order in which to read a right-to-left line whose glyphs are listed from the left.

    Numbers and Latin words within it still run from the left.
    """
    kinds = [unicodedata.bidirectional(spelling[0]) if spelling else "" for spelling in spellings]
    runs_forwards = [kind in ("L", "EN", "AN") for kind in kinds]
    for index in range(1, len(kinds) - 1):
        if kinds[index] in ("CS", "ES", "ET", "") and runs_forwards[index - 1]:
            runs_forwards[index] = runs_forwards[index + 1]
    order: list[int] = []
    for forwards, run in groupby(reversed(range(len(kinds))), runs_forwards.__getitem__):
        order += list(run)[:: -1 if forwards else 1]
    return order
