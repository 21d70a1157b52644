"""Look for a word among the stored glyphs. No scan is opened.

The example is first matched to one stored word. That is then sought in its place, as it was cut
and described just as all the others were.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from distributed import Client

from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.corrections import line_at
from patrec_dask.learn.projection import Projection
from patrec_dask.matching import words
from patrec_dask.page import Box, Grey, enclosing_boxes
from patrec_dask.report.pictures import as_jpeg
from patrec_dask.search.found import Found, Hit, Spot, keep_best_pictures
from patrec_dask.settings import Search, Settings
from patrec_dask.stages.find.examples import Examples
from patrec_dask.stages.runtime.dispatch import each_result
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.out import Out
from patrec_dask.store.pictures import unpack
from patrec_dask.store.published import Published
from patrec_dask.store.shards import OpenShard

SAME_WORD = 0.84  # the likeness from which a picture is taken to be of a stored word
LISTED, NEAR = 0.79, 0.75
BELOW_THE_BEST = 0.12  # in clean print the same word scores higher, and so do its near relations
GLYPHS_SAY = 0.05  # the weight of the stored features, beside that of the pictures


class _Word(NamedTuple):
    ink: Grey
    points: Points  # of its glyphs


class _PageWords:
    def __init__(
        self, shard: OpenShard, place: int, projection: Projection, families: list[str]
    ) -> None:
        self.entry, self.page = shard.entries[place], shard.page(place)
        rows = shard.rows(place)
        pictures, self._projection = unpack(shard.pictures[rows]), projection
        self.strip, self._features = words.Strip(pictures), shard.columns(families)[rows]
        self.spans = words.spans(self.page.glyphs, pictures, self.entry.is_unknown_script)

    def word(self, number: int) -> _Word:
        rows = slice(*self.spans[number])
        points = self._projection(
            self._features[rows], np.full(rows.stop - rows.start, self.entry.is_unknown_script)
        )
        return _Word(self.strip.word(*self.spans[number]), np.ascontiguousarray(points[:, :-1]))

    def box(self, number: int) -> Box:
        return Box(
            *enclosing_boxes(self.page.glyphs[slice(*self.spans[number])], np.zeros(1, np.int64))[
                0
            ].tolist()
        )


class _Store(NamedTuple):
    out: Out
    projection: Projection
    families: list[str]

    def pages(self, name: str) -> Iterator[_PageWords]:
        shard = OpenShard(self.out, name)
        return (
            _PageWords(shard, place, self.projection, self.families)
            for place, entry in enumerate(shard.entries)
            if entry.shapes
        )


def find_word(
    client: Client, published: Published, examples: Examples, search: Search
) -> Found | None:
    """None if the example is no word of the archive."""
    if not (model := published.generation.model):
        return None
    families = Settings(**published.out.note("settings")).recognition.features
    store, shards = (
        _Store(published.out, model.atlas.projection, [*dict.fromkeys(families)]),
        published.shard_names,
    )
    sought = None
    if examples.boxes:
        sought = _word_in(store, *examples.boxes[0])
    elif (ink := words.cut_out(examples.images[0])) is not None:
        nearest = (best for _, best in each_result(client, _likest, shards, store, ink))
        score, word = max(nearest, key=lambda best: best[0])
        sought = word if score >= SAME_WORD or search.method == "word" else None
    if not sought:
        return None

    hits: list[Hit] = []
    for _, own in each_result(
        client, _like_words, shards, store, sought, min(search.threshold or 1, NEAR)
    ):
        hits = keep_best_pictures(hits, own)
    threshold = search.threshold or round(
        max([LISTED, *(hit.score - BELOW_THE_BEST for hit in hits if hit.score < 0.99)]), 2
    )
    count = sum(hit.score >= threshold for hit in hits)
    return Found(
        "word",
        _picture(sought.ink),
        threshold,
        hits[:count],
        [hit for hit in hits[count:][:24] if hit.picture],
    )


def _word_in(store: _Store, page: Shelved, box: Box) -> _Word | None:
    """The one word that fills most of the box."""
    if not page.entry.shapes:
        return None
    own = _PageWords(OpenShard(store.out, page.shard), page.place, store.projection, store.families)
    number = line_at(box, [own.box(n) for n in range(len(own.spans))])
    return None if number is None else own.word(number)


def _likest(name: str, store: _Store, ink: Grey) -> tuple[float, _Word | None]:
    """The picture may or may not hold the word's punctuation, so each word is tried both ways."""
    sought = words.Sought(ink)
    best: tuple[float, _Word | None] = -np.inf, None
    for page in store.pages(name):
        edges = np.append(page.page.word_starts, len(page.page.glyphs))
        after = np.searchsorted(edges, page.spans[:, 0], "right")
        whole = np.column_stack([edges[after - 1], edges[after]])
        is_longer = np.flatnonzero((whole != page.spans).any(axis=1))
        numbers = np.append(np.arange(len(whole)), is_longer)
        scores = sought.among(page.strip, np.vstack([page.spans, whole[is_longer]]))
        if scores.max(initial=-np.inf) > best[0]:
            best = float(scores.max()), page.word(numbers[scores.argmax()])
    return best


def _like_words(name: str, store: _Store, word: _Word, least: float) -> list[Hit]:
    sought, hits = words.Sought(word.ink), []
    for page in store.pages(name):
        scores = sought.among(page.strip, page.spans)
        for number in np.flatnonzero(scores > least - GLYPHS_SAY).tolist():
            other = page.word(number)
            score = (scores[number] + GLYPHS_SAY * words.likeness(word.points, other.points, 1)) / (
                1 + GLYPHS_SAY
            )
            if score >= least:
                hits.append(
                    Hit(
                        round(float(score), 3),
                        Spot(page.entry.file, page.entry.number, page.box(number)),
                        _picture(other.ink),
                    )
                )
    return hits


def _picture(ink: Grey) -> bytes:
    return as_jpeg(~ink.repeat(2, axis=0).repeat(2, axis=1), 600)
