"""Text to render: real sentences, and words by their frequency in the languages of Europe."""

import re
import string
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from random import Random

import wordfreq

LANGUAGES = {"en": 9, "de": 4, "fr": 4, "es": 2, "it": 2, "pl": 2, "cs": 1.5, "tr": 1.5, "ro": 1.5}
LANGUAGES |= dict.fromkeys(("pt", "nl", "sk", "da", "nb", "sv", "fi", "is", "hu"), 0.8)
LANGUAGES |= dict.fromkeys(("lt", "lv", "sl", "sh", "ca"), 0.5)

_BRACKETS = ("()", "()", "[]", "“”", "“”", '""', "‘’", "''", "«»", "„“", "»«", "¿?", "¡!")
_ENDINGS = (*",,,,,,,,.....;;::!?", "’s", "'s", ".”", ",”", "...", ".)", "*", ".—")
_LEADERS = (". . . . .", "........", "—", "–", "-", "&", "&c.", "§", "•")


class Prose:
    def __init__(self, alphabet: str, files: Sequence[Path], random: Random) -> None:
        self.alphabet = alphabet
        self.random = random
        self.books = [re.sub(r"\n%\n", " ", path.read_text("utf-8")).split() for path in files]

    def words(self, language: str | None = None) -> Iterator[str]:
        """An endless run of words, all from one source."""
        random = self.random
        if self.books and not language and random.random() < 0.35:
            book = random.choices(self.books, [len(book) for book in self.books])[0]
            start = random.randrange(len(book))
            yield from book[start : start + 60]
        language = language or random.choices([*LANGUAGES], [*LANGUAGES.values()])[0]
        vocabulary, weights = _vocabulary(language)
        capitals = 0.35 if language == "de" else random.choice((0.1, 0.1, 0.5))
        oddities = random.choice((0.02, 0.04, 0.04, 0.3))
        while True:
            word = random.choices(vocabulary, cum_weights=weights)[0]
            if language == "de" and random.random() < 0.5:
                word = word.replace("ss", "ß")  # the word lists are case-folded
            if random.random() < capitals:
                word = word.capitalize() if language != "tr" else word.replace("i", "İ", 1).title()
            yield self._punctuate(self._oddity() if random.random() < oddities else word)

    def _oddity(self) -> str:
        """Figures, initials, symbols and nonsense, so that the reader trusts its eyes."""
        random = self.random
        number = str(random.randrange(10 ** random.randint(1, 4)))
        return random.choice(
            (
                number,
                number,
                str(random.randint(1500, 2030)),
                f"{number}{random.choice('.,/:-–')}{random.randrange(1000)}",
                random.choice("£$€§#") + number,
                number + random.choice(("%", "°", "th", "st", "d", "½", "¼", "¾")),
                random.choice(string.ascii_uppercase) + ".",
                "".join(random.choices("IIIVVXXLCDM", k=random.randint(1, 4))),
                "".join(random.choices(string.ascii_letters, k=random.randint(1, 6))),
                "".join(random.choices(self.alphabet[1:], k=random.randint(1, 4))),
                random.choice(_LEADERS),
            )
        )

    def _punctuate(self, word: str) -> str:
        chance = self.random.random()
        if chance < 0.17:
            return word + self.random.choice(_ENDINGS)
        if chance < 0.2:
            opening, closing = list(self.random.choice(_BRACKETS))
            return self.random.choice((opening + word, word + closing, opening + word + closing))
        if chance < 0.22:
            return word + self.random.choice("---—/’") + self.random.choice(_vocabulary("en")[0])
        return word


@cache
def _vocabulary(language: str) -> tuple[list[str], list[float]]:
    """Words with cumulative weights, flattened so that rare words are seen too."""
    words = [word for word in wordfreq.top_n_list(language, 30_000, "small") if word.isalpha()]
    return words, list(accumulate((rank + 5) ** -0.8 for rank in range(len(words))))
