"""Train: name the clusters, fit the classifier across the workers, and freeze a generation."""

import logging
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from patrec_dask.learn.atlas import Atlas
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.examples import Examples
from patrec_dask.learn.lexicon import build_lexicon
from patrec_dask.learn.mixture import Mixture, Part, fit_part, merge_parts
from patrec_dask.learn.model import Model
from patrec_dask.learn.naming import Lessons, Names, name_clusters, name_glyphs
from patrec_dask.learn.sample import BORROWED, Sample
from patrec_dask.learn.scores import Scores
from patrec_dask.learn.trained import Packed
from patrec_dask.page import Integers
from patrec_dask.stages.cluster import Clustering
from patrec_dask.stages.learning.sampling import Sampled
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import submit
from patrec_dask.store.generations import Generation, generation_numbers, write_generation
from patrec_dask.store.labels import Labels
from patrec_dask.store.models import TaughtModel, kept_file

SCORED_A_BLOCK = 2000
FAIR_TEST = 20  # held-out labels, with fewer of which a new model is not doubted

log = logging.getLogger(__name__)


class _Fitted(NamedTuple):
    model: Model
    trial: Model  # the same, but with nothing learned from the held-out pages
    scores: Scores


def train(run: Run, clustering: Clustering) -> Generation:
    if clustering.previous and clustering.is_current:
        return clustering.previous
    with run.stage("train"):
        model, scores, remark = None, Scores(0, Counter()), ""
        if clustering.sample and clustering.atlas:
            model, scores, remark = _best_model(
                run, clustering, clustering.sample, clustering.atlas
            )
        number = max(generation_numbers(run.out), default=0) + 1
        generation = Generation(
            number,
            clustering.basis,
            model,
            clustering.exemplar_pages,
            scores,
            run.job.borrowed,
            remark,
        )
        write_generation(run.out, generation)
        return generation


def _best_model(
    run: Run, clustering: Clustering, sample: Sampled, atlas: Atlas
) -> tuple[Model, Scores, str]:
    """The new model, unless it is worse than the last on glyphs whose text was given one by one."""
    log.info("Training the classifier on %d clusters", len(atlas))
    lessons = clustering.labels.lessons(atlas.identity)
    if borrowed := run.job.borrowed.model:
        taught = TaughtModel.from_bytes(kept_file(run.out, borrowed), borrowed)
        lessons = lessons.with_borrowed(np.unique(taught.texts))
    new = _fit(run, sample, atlas, lessons)
    if not len(lessons.texts):
        return new.model, new.scores, ""
    tested, errors = submit(run.client, _count_errors, sample.pool, new.trial, lessons).result()
    if tested < FAIR_TEST or not errors:
        return new.model, new.scores, ""

    previous = clustering.previous
    if previous and previous.model and previous.model.atlas is atlas:
        old, old_scores = previous.model, previous.scores
    else:
        old, _, old_scores = _fit(run, sample, atlas, Labels().lessons(""))
    _, old_errors = submit(run.client, _count_errors, sample.pool, old, lessons).result()
    # The old model may have been trained on these very labels, so it must win by more than chance.
    if errors <= old_errors + 2 * (errors + old_errors) ** 0.5:
        return new.model, new.scores, ""
    remark = (
        f"The new names were not used: they got {errors} of {tested} held-out labels wrong, "
        f"and the earlier model {old_errors}. Look for a misnamed cluster with `patrec label`."
    )
    return old, old_scores, remark


def _fit(run: Run, sample: Sampled, atlas: Atlas, lessons: Lessons) -> _Fitted:
    """The classifier is scored without every fifth page, which is then added to it."""
    client, homes = run.client, run.client.who_has(sample.blocks)
    light = replace(atlas, pictures=atlas.pictures[:0])  # they are most of its weight
    names, trial_names, held_out = submit(
        client, _name_clusters, sample.pool, light, lessons
    ).result()
    examples = [
        submit(
            client,
            _name_examples,
            block,
            light,
            names,
            lessons,
            held_out,
            workers=homes[block.key] or None,
            allow_other_workers=True,
        )
        for block in sample.blocks
    ]
    parts = client.gather([submit(client, _fit_classifier, block) for block in examples])
    seen, unseen = [part for part, _ in parts], [part for _, part in parts]
    learning = run.settings.learning
    lexicon = build_lexicon(sample.words, run.job.word_list)
    model = Model(
        atlas, names, merge_parts(seen + unseen), lexicon, uses_hmm=learning.decoding == "hmm"
    )
    trial = replace(model, names=trial_names, mixture=merge_parts(seen))
    if learning.of_classifier.keys() - {"decoding"}:
        from patrec_dask.stages.learning.chosen import fit_chosen

        everything, held_back = fit_chosen(client, examples, sample.families, learning)
        model, trial = replace(model, chosen=everything), replace(trial, chosen=held_back)
    judge = (trial.mixture, trial.chosen)
    pairs = client.gather([submit(client, _score, block, *judge) for block in examples])
    scores = Scores(len(held_out), sum(pairs, Counter()))
    return _Fitted(model, trial, scores)


def _held_out_pages(pool: Sample) -> Integers:
    """One page in five; counted apart among those with labels, so that some of these are."""
    pages, labelled = np.unique(pool.page[pool.page != BORROWED]), pool.page[pool.label >= 0]
    has_labels = np.isin(pages, labelled)
    return np.union1d(pages[has_labels][1::5], pages[~has_labels][1::5])


def _placed(sample: Sample, atlas: Atlas, lessons: Lessons) -> tuple[Sample, Points, Integers]:
    """Without those glyphs of another archive that are like nothing in this one."""
    sample = replace(sample, label=np.where(sample.label < len(lessons.texts), sample.label, -1))
    points, clusters = atlas.place(sample.features, sample.is_unknown_script)
    is_near = ((points - atlas.centres[clusters]) ** 2).sum(axis=1) < 2 * np.maximum(
        atlas.radii[clusters], np.median(atlas.radii)
    )
    keep = (sample.page != BORROWED) | is_near & (sample.label >= 0)
    return sample[keep], points[keep], clusters[keep]


def _name_clusters(pool: Sample, atlas: Atlas, lessons: Lessons) -> tuple[Names, Names, Integers]:
    held_out = _held_out_pages(pool)
    labelled, _, clusters = _placed(
        pool[(pool.label >= 0) & (pool.label < len(lessons.texts))], atlas, lessons
    )
    seen = ~np.isin(labelled.page, held_out) | lessons.is_of_cluster[labelled.label]
    names = (
        name_clusters(atlas, lessons, labelled.label[rows], clusters[rows])
        for rows in (seen | True, seen)
    )
    return next(names), next(names), held_out


def _name_examples(
    block: Sample, atlas: Atlas, names: Names, lessons: Lessons, held_out: Integers
) -> Examples:
    block, points, clusters = _placed(block, atlas, lessons)
    texts, usable = name_glyphs(block, clusters, atlas, names, lessons)
    block = block[usable]
    is_held_out = np.isin(block.page, held_out)
    return Examples(
        points[usable],
        clusters[usable],
        texts[usable],
        is_held_out,
        block.features,
        block.is_unknown_script,
    )


def _fit_classifier(examples: Examples) -> list[Part]:
    points, clusters, names, is_held_out, *_ = examples
    return [
        fit_part(points[rows], clusters[rows], names[rows]) for rows in (~is_held_out, is_held_out)
    ]


def _score(examples: Examples, mixture: Mixture, chosen: Packed) -> Counter[tuple[str, str]]:
    rows = np.flatnonzero(examples.is_held_out)
    rows = rows[:: 1 + len(rows) // SCORED_A_BLOCK]
    given = (
        chosen.opened.predict(examples.described[rows])
        if chosen.opened
        else mixture.predict(examples.points[rows])
    )
    return Counter(zip(examples.names[rows].tolist(), given.tolist(), strict=True))


def _count_errors(pool: Sample, model: Model, lessons: Lessons) -> tuple[int, int]:
    """Of the held-out glyphs with a label of their own: how many, and how many are got wrong."""
    test = pool[(pool.label >= 0) & np.isin(pool.page, _held_out_pages(pool))]
    test = test[~lessons.is_of_cluster[test.label]]
    errors = 0
    for page in (test[test.page == rank] for rank in np.unique(test.page)):
        judged = model.judge(page.glyphs, page.features, bool(page.is_unknown_script[0]))
        errors += int((np.array(judged.spellings) != lessons.texts[page.label]).sum())
    return len(test), errors
