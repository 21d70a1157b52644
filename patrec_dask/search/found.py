"""What `patrec find` is asked for, and what it finds."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from patrec_dask.errors import UsageError
from patrec_dask.page import BOX, Box

FOUND_COLUMNS = ("file", "page", *BOX, "score")
PICTURES = 300


class Spot(NamedTuple):
    """A box on a page of the archive."""

    file: str
    page: int
    box: Box

    @classmethod
    def parse(cls, text: str) -> "Spot":
        """As a row of `patrec find` starts. The file's name may hold commas itself."""
        if not (
            match := re.fullmatch(r"(.+?)" + r"\s*,\s*(\d+)" * 5 + r"(?:,[01]\.\d*)?\s*", text)
        ):
            raise UsageError(f"{text!r} is no box; give FILE,PAGE,X,Y,WIDTH,HEIGHT.")
        page, *box = map(int, match.groups()[1:])
        return cls(match[1], page, Box(*box))


class Hit(NamedTuple):
    score: float
    spot: Spot
    picture: bytes = b""  # only the best have one


def keep_best_pictures(hits: list[Hit], more: list[Hit]) -> list[Hit]:
    """Both together, best first. Pictures of them all would not fit in memory."""
    if not more:
        return hits
    every = sorted([*hits, *more], key=lambda hit: (-hit.score, hit.spot))
    return [
        hit._replace(picture=b"") if n >= PICTURES and hit.picture else hit
        for n, hit in enumerate(every)
    ]


@dataclass
class Found:
    sought: str  # "word" or "mark"
    example: bytes  # a picture of it
    threshold: float
    hits: list[Hit]  # best first
    near_misses: list[Hit] = field(default_factory=list)
    failures: list[tuple[str, int, str]] = field(default_factory=list)  # file, page, cause

    def rows(self) -> list[tuple[Any, ...]]:
        return [(file, page, *box, round(score, 3)) for score, (file, page, box), _ in self.hits]
