"""Text as it is searched: words without case, accents, long s or line-end hyphens."""

import re
import unicodedata

_BROKEN = re.compile(r"(\w+)[-‐¬⸗\u00ad]\n+(\w+)")
_WORD = re.compile(r"[^\W_]+")
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u0652\u00ad]")
_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ꝛ": "r"})
_QUOTED = re.compile(r'["“”„«»]([^"“”„«»]*)["“”„«»]|(\S+)')
SNIPPET_WORDS = 9  # on each side


def terms(text: str) -> list[str]:
    folded = text.casefold()
    if not folded.isascii():
        folded = (
            _MARKS.sub("", unicodedata.normalize("NFKD", folded)).casefold().translate(_LETTERS)
        )
    return _WORD.findall(folded)


def rejoined(text: str) -> str:
    return _BROKEN.sub(r"\1\2", text)


def indexed(text: str) -> tuple[str, str]:
    """A page's terms; and the halves of its broken words, in case the hyphen was their own."""
    halves = " ".join(" ".join(pair) for pair in _BROKEN.findall(text))
    return " ".join(terms(rejoined(text))), " ".join(terms(halves))


def phrases(query: str) -> list[list[str]]:
    """What must all be on a page: each quoted phrase, and each other word."""
    return [found for quoted, word in _QUOTED.findall(query) if (found := terms(quoted or word))]


def snippet(text: str, wanted: list[list[str]]) -> tuple[str, str, str]:
    """The words before the first hit, the hit, and the words after."""
    words = rejoined(text).split()
    flat = [(term, index) for index, word in enumerate(words) for term in terms(word)]
    sequence = [term for term, _ in flat]
    hits = (
        (flat[start][1], flat[start + len(phrase) - 1][1] + 1)
        for phrase in sorted(wanted, key=lambda phrase: -len("".join(phrase)))
        for start in range(len(flat))
        if sequence[start : start + len(phrase)] == phrase
    )
    near = ((index, index + 1) for term, index in flat if wanted[0][0] in term)
    first, last = next(hits, None) or next(near, (0, 0))
    before, after = words[max(0, first - SNIPPET_WORDS) : first], words[last : last + SNIPPET_WORDS]
    return " ".join(before), " ".join(words[first:last]), " ".join(after)
