"""Character and word error rates, and the confusions behind them."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

from rapidfuzz.distance import Levenshtein

# Transcribers differ in these, and none of them is a misreading.
_SAME = str.maketrans(
    dict.fromkeys("‘’‚`´ʼ᾽᾿′", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("¬⸗‐‑–—―\u00ad", "-")
    | {"\u0364": "\u0308", "ꝛ": "r", "ϛ": "στ", "•": "·"}
)
_LONGEST_CONFUSION = 4


def comparable(text: str, exact: bool = False) -> str:
    """One line with single spaces; unless `exact`, also without the marks of convention."""
    if exact:
        return " ".join(unicodedata.normalize("NFC", text).split())
    text = unicodedata.normalize("NFKC", text.translate(_SAME))
    text = re.sub(r"(\w)-+[ \t]*\n\s*(?=\w)", r"\1", text)
    text = " ".join(re.sub("-{2,}", "-", text).split())
    return re.sub(r" (?=[,.;:!?)\]])|(?<=[(\[]) | ?(-) ?", lambda match: match[1] or "", text)


@dataclass(frozen=True)
class Accuracy:
    characters: int = 0
    character_errors: int = 0
    words: int = 0
    word_errors: int = 0
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)

    @classmethod
    def of(cls, truth: str, text: str, exact: bool = False) -> "Accuracy":
        truth, text = comparable(truth, exact), comparable(text, exact)
        edits = Levenshtein.editops(truth, text)
        confusions = Counter(
            (truth[step.src_start : step.src_end], text[step.dest_start : step.dest_end])
            for step in edits.as_opcodes()
            if step.tag != "equal"
            and max(step.src_end - step.src_start, step.dest_end - step.dest_start)
            <= _LONGEST_CONFUSION
        )
        words = truth.split()
        return cls(
            len(truth),
            len(edits),
            len(words),
            Levenshtein.distance(words, text.split()),
            confusions,
        )

    def __add__(self, other: "Accuracy") -> "Accuracy":
        return Accuracy(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def character_error_rate(self) -> float:
        return self.character_errors / max(self.characters, 1)

    @property
    def word_error_rate(self) -> float:
        return self.word_errors / max(self.words, 1)
