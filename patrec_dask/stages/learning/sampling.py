"""Draw the glyphs that a generation learns from. They stay on the workers, in a few blocks."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np
from distributed import wait

from patrec_dask.learn.lexicon import trusted_words
from patrec_dask.learn.sample import BORROWED, Sample, chances_of_drawing
from patrec_dask.page import GLYPH, Finding
from patrec_dask.settings import Recognition
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import Remote, submit
from patrec_dask.store.catalogue import Catalogue
from patrec_dask.store.labels import Labels, Mark, match_glyphs
from patrec_dask.store.models import TaughtModel, kept_file
from patrec_dask.store.out import Out
from patrec_dask.store.pictures import unpack
from patrec_dask.store.shards import OpenShard

GLYPHS_A_CLUSTER = 128
SMALLEST_SAMPLE = 50_000
MOST_PAGES = 1000  # of each kind of script
BLOCK_GLYPHS = 16_000


class _Draw(NamedTuple):
    rank: int  # of the page in the archive
    place: int  # in its shard
    rate: float  # the share of its glyphs to take
    stands_for: float  # pages
    marks: list[Mark]


class Sampled:
    def __init__(
        self,
        pool: Remote,
        blocks: list[Remote],
        size: int,
        words: Counter[str],
        families: dict[str, int],
    ) -> None:
        self.pool = pool  # the whole sample, with the glyphs that are there only for their labels
        self.blocks = blocks  # the same rows without their pictures, dealt out like cards
        self.size = size  # roughly
        self.words = words
        self.families = families


def draw_sample(run: Run, catalogue: Catalogue, labels: Labels, clusters: int) -> Sampled:
    client, seed = run.client, run.settings.learning.seed
    wanted = [*dict.fromkeys(run.settings.recognition.features)]
    size = min(max(SMALLEST_SAMPLE, GLYPHS_A_CLUSTER * clusters), sum(catalogue.shape_counts))
    draws = _choose_pages(catalogue, labels, size, seed)
    parts = [
        submit(client, _sample_shard, run.out, name, own, wanted, seed)
        for name, own in draws.items()
    ]
    if model := run.job.borrowed.model:
        parts.append(
            submit(
                client,
                _borrowed_glyphs,
                run.out,
                model,
                run.settings.recognition,
                len(labels.in_force),
            )
        )
    pool, words = submit(client, _pool, parts), submit(client, _count_words, parts)

    count = max(2, math.ceil(size / BLOCK_GLYPHS))
    blocks = [
        submit(client, _deal, pool, number, count, workers=[worker], allow_other_workers=True)
        for number, worker in zip(
            range(count), cycle(sorted(client.nthreads()) or [""]), strict=False
        )
    ]
    wait(blocks)
    sizes = next(iter(catalogue.shards.values())).families
    return Sampled(pool, blocks, size, words.result(), {family: sizes[family] for family in wanted})


def _choose_pages(
    catalogue: Catalogue, labels: Labels, size: int, seed: int
) -> dict[str, list[_Draw]]:
    """An unknown script needs its clusters more, so it gets at least a third of the sample."""
    known, unknown = catalogue.shape_counts
    for_unknown = min(unknown, max(size / 3, size * 2 * unknown / (known + 2 * unknown)))
    draws: dict[str, list[_Draw]] = defaultdict(list)
    pages = catalogue.pages
    shapes, scripts = pages.shapes, pages.with_finding(Finding.UNKNOWN_SCRIPT)
    labelled = pages if labels.by_page else ()
    sources = ((page.entry.checksum, page.entry.number) for page in labelled)
    marked = {n: labels.by_page[own] for n, own in enumerate(sources) if own in labels.by_page}
    for is_unknown, quota in enumerate((size - for_unknown, for_unknown)):
        is_open = (shapes > 0) & (scripts == is_unknown)
        shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(is_open))
        chosen = set(shuffled[:MOST_PAGES].tolist())
        rate = quota / max(1, int(shapes[shuffled[:MOST_PAGES]].sum()))
        for rank in sorted(chosen.union(rank for rank in marked if is_open[rank])):
            _, shard, place = pages[rank]
            share, stands_for = rate * (rank in chosen), len(shuffled) / len(chosen)
            draws[shard].append(_Draw(rank, place, share, stands_for, marked.get(rank, [])))
    return draws


def _sample_shard(
    out: Out, name: str, draws: list[_Draw], families: list[str], seed: int
) -> tuple[Sample, Counter[str]]:
    shard, parts = OpenShard(out, name), []
    features = shard.columns(families)
    words: Counter[str] = Counter()
    for draw in draws:
        entry, page, rows = (
            shard.entries[draw.place],
            shard.page(draw.place),
            shard.rows(draw.place),
        )
        chances = chances_of_drawing(page.glyphs, draw.rate)
        random = np.random.default_rng([seed, int(entry.checksum[:8], 16), entry.number])
        is_drawn = random.random(len(chances)) < chances
        whole = Sample(
            page=np.full(len(chances), draw.rank),
            glyphs=page.glyphs,
            features=features[rows],
            pictures=shard.pictures[rows],
            is_unknown_script=np.full(len(chances), entry.is_unknown_script),
            stands_for=is_drawn * draw.stands_for / chances.clip(1e-9),
            label=match_glyphs(draw.marks, page.glyphs),
        )
        parts.append(whole[is_drawn | (whole.label >= 0)])
        if draw.rate and not entry.is_unknown_script:
            words.update(trusted_words(page))
    return Sample.joined(parts), words


def _borrowed_glyphs(
    out: Out, name: str, settings: Recognition, first_lesson: int
) -> tuple[Sample, Counter[str]]:
    """The examples of another archive's model. Their names follow this archive's own lessons."""
    from patrec_dask.features import describe

    model = TaughtModel.from_bytes(kept_file(out, name), name)
    count, names = len(model.texts), np.unique(model.texts, return_inverse=True)[1]
    each = describe(
        unpack(model.pictures), model.embeddings, settings.features, settings.normalisation
    )
    features = np.hstack([*each.values()])
    nowhere = np.full(count, BORROWED), np.zeros(count, GLYPH)
    return Sample(
        *nowhere,
        features,
        model.pictures,
        model.is_unknown_script,
        np.zeros(count),
        first_lesson + names,
    ), Counter()


def _pool(parts: Sequence[tuple[Sample, Counter[str]]]) -> Sample:
    return Sample.joined([sample for sample, _ in parts])


def _count_words(parts: Sequence[tuple[Sample, Counter[str]]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for _, words in parts:
        total.update(words)
    return total


def _deal(pool: Sample, number: int, count: int) -> Sample:
    return replace(pool, pictures=pool.pictures[:, :0])[np.arange(number, len(pool), count)]
