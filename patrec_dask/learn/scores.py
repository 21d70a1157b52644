"""How well a classifier names glyphs that it was not trained on."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple


class ClassScore(NamedTuple):
    name: str
    glyphs: int
    precision: float
    recall: float


@dataclass(frozen=True)
class Scores:
    pages: int
    pairs: Counter[tuple[str, str]]  # the name that a glyph has, and the one that it was given

    @property
    def glyphs(self) -> int:
        return self.pairs.total()

    @property
    def accuracy(self) -> float | None:
        right = sum(count for (name, given), count in self.pairs.items() if name == given)
        return right / self.glyphs if self.pairs else None

    def by_class(self) -> list[ClassScore]:
        """Commonest first."""
        have: Counter[str] = Counter()
        got: Counter[str] = Counter()
        for (name, given), count in sorted(self.pairs.items()):
            have[name] += count
            got[given] += count
        return [
            ClassScore(
                name,
                count,
                self.pairs[name, name] / max(got[name], 1),
                self.pairs[name, name] / count,
            )
            for name, count in have.most_common()
        ]
