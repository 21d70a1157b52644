"""Classify: give each glyph of each shard its cluster and its final text."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from patrec_dask.learn.corrections import Correction, corrected
from patrec_dask.learn.model import Model
from patrec_dask.page import CERTAIN, DOUBTFUL_PAGE, Box, Finding, Grey, Page
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import batches, each_result, thread_count
from patrec_dask.stages.runtime.progress import progress
from patrec_dask.store.catalogue import Catalogue
from patrec_dask.store.generations import Generation, read_generation
from patrec_dask.store.groups import remove_group
from patrec_dask.store.labels import Labels, Mark, match_glyphs
from patrec_dask.store.out import Out
from patrec_dask.store.shards import OpenShard, Shard
from patrec_dask.store.verdicts import (
    NO_CLUSTER,
    FinalPage,
    Outcome,
    find_outcomes,
    verdict_path,
    write_verdict,
)

SHARDS_A_TASK = 8

Outcomes = dict[str, list[Outcome]]  # of each page of each shard


def classify(run: Run, catalogue: Catalogue, generation: Generation, labels: Labels) -> Outcomes:
    with run.stage("classify"):
        outcomes: Outcomes = {}
        for name, found in find_outcomes(run.out, generation.number).items():
            if found and name in catalogue.shards:
                outcomes[name] = found
            else:
                remove_group(run.out, verdict_path(generation.number, name))
        due = [shard for name, shard in catalogue.shards.items() if name not in outcomes]
        groups = batches(due, SHARDS_A_TASK, thread_count(run.client))
        tasks = ({shard.name: _corrections_in(shard, labels) for shard in own} for own in groups)
        families = [*dict.fromkeys(run.settings.recognition.features)]
        shared = run.out, generation.number, generation.identity, families
        with progress("Classifying", sum(len(shard.pages) for shard in due), "pages") as advance:
            for _, judged in each_result(run.client, _classify_shards, tasks, *shared):
                outcomes |= judged
                advance(sum(map(len, judged.values())))
        return outcomes


def _corrections_in(shard: Shard, labels: Labels) -> dict[int, list[Mark]]:
    """What a person said of glyphs and lines that they saw, for each page that has any."""
    marks = (
        labels.by_page.get((entry.checksum, entry.number), ())
        for entry in shard.pages
        if labels.by_page
    )
    own = (
        [m for m in page if m.label.by == "person" and m.label.kind != "cluster"] for page in marks
    )
    return {place: page for place, page in enumerate(own) if page}


def _classify_shards(task: Mapping[str, Mapping[int, list[Mark]]], *shared: Any) -> Outcomes:
    return {name: _classify_shard(name, marks, *shared) for name, marks in task.items()}


def _classify_shard(
    name: str,
    marks: Mapping[int, list[Mark]],
    out: Out,
    number: int,
    identity: str,
    families: list[str],
) -> list[Outcome]:
    shard, model = OpenShard(out, name), _model(out.location, number, identity)
    features = shard.columns(families)
    pages = []
    for place, entry in enumerate(shard.entries):
        page, rows = shard.page(place), shard.rows(place)
        clusters = np.full(entry.glyphs, NO_CLUSTER)
        if model and entry.shapes:
            page, clusters = _judged(page, features[rows], model)
        page, order = corrected(page, *_as_corrections(marks.get(place, []), page))
        pages.append(FinalPage(entry, page, rows.start + order, clusters[order]))
    return write_verdict(out, number, name, pages)


@lru_cache(maxsize=1)
def _model(location: str, number: int, _identity: str) -> Model | None:
    return read_generation(Out(location), number).model


def _judged(page: Page, features: Grey, model: Model) -> tuple[Page, np.ndarray]:
    is_unknown_script = page.finding is Finding.UNKNOWN_SCRIPT
    judgement = model.judge(page.glyphs, features, is_unknown_script)
    glyphs = page.glyphs.copy()
    glyphs["confidence"] = np.round(judgement.confidences * CERTAIN)
    page = replace(page, glyphs=glyphs, spellings=judgement.spellings)
    if judgement.is_taught or page.finding in (Finding.NONE, Finding.DOUBTFUL):
        page.finding = Finding.DOUBTFUL if (page.confidence or 0) < DOUBTFUL_PAGE else Finding.NONE
    return page, judgement.clusters


def _as_corrections(marks: list[Mark], page: Page) -> tuple[dict[int, str], list[Correction]]:
    texts = {mark.lesson: mark.label.text for mark in marks}
    matched = match_glyphs(marks, page.glyphs)
    glyphs = {row: texts[matched[row]] for row in np.flatnonzero(matched >= 0).tolist()}
    return glyphs, [
        Correction(Box(*m.place[2:]), m.label.text) for m in marks if m.label.kind == "line"
    ]
