"""A generation's verdict on a shard: each glyph's cluster and final text, in reading order."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from sys import intern
from typing import Any, NamedTuple

import numpy as np

from patrec_dask.page import Finding, Integers, Page, Status, make_table
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.entries import PageEntry
from patrec_dask.store.folder import Folder
from patrec_dask.store.generations import generation_path
from patrec_dask.store.groups import Group, open_group, survey_groups, write_group
from patrec_dask.store.shards import OpenShard

# `glyph` is a row of the shard's own table; `spelling` is an index into the group's list.
VERDICT = np.dtype([(c, np.int32) for c in ("glyph", "word", "cluster", "spelling", "confidence")])
NO_CLUSTER = -1  # of born-digital text


class FinalPage(NamedTuple):
    entry: PageEntry
    page: Page
    rows: Integers  # where its glyphs are in the shard's arrays
    clusters: Integers


class Outcome(NamedTuple):
    status: str
    finding: str  # the name of a Finding
    confidence: float | None
    words: int

    @classmethod
    def of(cls, page: Page) -> "Outcome":
        confidence = None if page.confidence is None else round(page.confidence, 3)
        return cls(page.status.value, page.finding.name, confidence, len(page.words))

    @property
    def is_read(self) -> bool:
        return self.status == Status.READ


def verdict_path(generation: int, shard: str = "") -> str:
    return f"{generation_path(generation)}/verdicts/{shard}".rstrip("/")


def write_verdict(
    folder: Folder, generation: int, shard: str, pages: Sequence[FinalPage]
) -> list[Outcome]:
    vocabulary: dict[str, int] = {}
    tables = []
    for _, page, rows, clusters in pages:
        spellings = [vocabulary.setdefault(text, len(vocabulary)) for text in page.spellings]
        columns = rows, page.glyphs["word"], clusters, spellings, page.glyphs["confidence"]
        tables.append(make_table(VERDICT, np.column_stack(columns)))
    text = "\f".join(final.page.text for final in pages).encode()
    outcomes = [Outcome.of(final.page) for final in pages]
    arrays = {"glyphs": np.concatenate(tables), "text": np.frombuffer(text, np.uint8)}
    facts = {"spellings": [*vocabulary], "pages": [outcome._asdict() for outcome in outcomes]}
    write_group(folder, verdict_path(generation, shard), arrays, facts)
    return outcomes


def find_outcomes(folder: Folder, generation: int) -> dict[str, list[Outcome] | None]:
    """For each shard that a verdict was begun on: its pages' outcomes, if the verdict is whole."""
    return {
        name: [*map(_outcome, group.attributes["pages"])] if group else None
        for name, group in survey_groups(folder, verdict_path(generation))
    }


def _outcome(facts: dict[str, Any]) -> Outcome:
    status, finding, confidence, words = Outcome(**facts)
    return Outcome(intern(status), intern(finding), confidence, words)


class JudgedShard:
    """A shard seen through a generation's verdict."""

    def __init__(self, folder: Folder, generation: int, name: str) -> None:
        self.folder, self.name = folder, name
        self._group: Group = open_group(folder, verdict_path(generation, name))

    @cached_property
    def stored(self) -> OpenShard:
        return OpenShard(self.folder, self.name)

    @cached_property
    def texts(self) -> list[str]:
        """Of each page. This alone is read without opening the shard."""
        return self._group["text"].tobytes().decode().split("\f")

    @cached_property
    def _verdicts(self) -> np.ndarray:
        return self._group["glyphs"]

    def final_page(self, place: int) -> FinalPage:
        verdicts, facts = self._verdicts[self.stored.rows(place)], self._group.attributes
        glyphs = self.stored.glyphs[verdicts["glyph"]]
        glyphs["word"], glyphs["confidence"] = verdicts["word"], verdicts["confidence"]
        page = replace(
            self.stored.page(place),
            glyphs=glyphs,
            spellings=[facts["spellings"][index] for index in verdicts["spelling"].tolist()],
            finding=Finding[facts["pages"][place]["finding"]],
        )
        return FinalPage(self.stored.entries[place], page, verdicts["glyph"], verdicts["cluster"])


class Results:
    """The final pages of a generation. The last shards stay open, for reading in order."""

    def __init__(self, folder: Folder, generation: int) -> None:
        self.folder, self.generation = folder, generation
        self._token = uuid.uuid4().hex  # a copy in another process keeps its shards open too

    def shard(self, name: str) -> JudgedShard:
        return _opened(self.folder.location, self.generation, name, self._token)

    def text(self, page: Shelved) -> str:
        return self.shard(page.shard).texts[page.place]

    def page(self, page: Shelved) -> FinalPage:
        return self.shard(page.shard).final_page(page.place)

    def pages(self, pages: Iterable[Shelved]) -> Iterator[FinalPage]:
        return map(self.page, pages)


@lru_cache(maxsize=3)
def _opened(location: str, generation: int, name: str, _token: str) -> JudgedShard:
    return JudgedShard(Folder(location), generation, name)
