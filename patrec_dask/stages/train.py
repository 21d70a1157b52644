"""Train: name the clusters, fit the classifier across the workers, and freeze a generation."""

import logging
from collections import Counter
from typing import NamedTuple

import numpy as np

from patrec_dask.learn.atlas import Atlas
from patrec_dask.learn.classifier import Classifier, Part, fit_part, merge_parts
from patrec_dask.learn.kmeans import Points
from patrec_dask.learn.lexicon import build_lexicon
from patrec_dask.learn.model import Model
from patrec_dask.learn.naming import Lessons, Names, Texts, name_clusters, name_glyphs
from patrec_dask.learn.sample import Sample
from patrec_dask.learn.scores import Scores
from patrec_dask.page import Integers, Mask
from patrec_dask.stages.cluster import Clustering
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import submit
from patrec_dask.stages.sampling import Sampled
from patrec_dask.store.generations import Generation, generation_numbers, write_generation

log = logging.getLogger(__name__)


class _Examples(NamedTuple):
    points: Points
    clusters: Integers
    names: Texts
    is_held_out: Mask


def train(run: Run, clustering: Clustering) -> Generation:
    if clustering.previous and clustering.is_current:
        return clustering.previous
    with run.stage("train"):
        model, scores = None, Scores(0, Counter())
        if clustering.sample and clustering.atlas:
            lessons = clustering.labels.lessons(clustering.atlas.identity)
            model, scores = _fit(run, clustering.sample, clustering.atlas, lessons)
        number = max(generation_numbers(run.out), default=0) + 1
        generation = Generation(number, clustering.basis, model, clustering.exemplar_pages, scores)
        write_generation(run.out, generation)
        return generation


def _fit(run: Run, sample: Sampled, atlas: Atlas, lessons: Lessons) -> tuple[Model, Scores]:
    """The classifier is scored without every fifth page, which is then added to it."""
    client = run.client
    log.info("Training the classifier on %d clusters", len(atlas))
    shared = submit(client, _keep, atlas)
    names, held_out = submit(client, _name_clusters, sample.pool, shared, lessons).result()
    examples = [
        submit(
            client,
            _name_examples,
            block,
            shared,
            names,
            lessons,
            held_out,
            workers=where,
            allow_other_workers=True,
        )
        for block, where in zip(
            sample.blocks,
            map(client.who_has(sample.blocks).get, (b.key for b in sample.blocks)),
            strict=True,
        )
    ]
    seen, unseen = zip(
        *client.gather([submit(client, _fit_classifier, e) for e in examples]), strict=True
    )
    trial = merge_parts(seen)
    pairs: list[Counter[tuple[str, str]]] = client.gather(
        [submit(client, _score, e, trial) for e in examples]
    )
    lexicon = build_lexicon(sample.words, run.job.word_list)
    return Model(atlas, names, merge_parts(seen + unseen), lexicon), Scores(
        len(held_out), sum(pairs, Counter())
    )


def _keep(atlas: Atlas) -> Atlas:
    return atlas


def _name_clusters(pool: Sample, atlas: Atlas, lessons: Lessons) -> tuple[Names, Integers]:
    labelled = pool[pool.label >= 0]
    clusters = atlas.place(labelled.features, labelled.is_unknown_script)[1]
    return name_clusters(atlas, lessons, labelled.label, clusters), np.unique(pool.page)[1::5]


def _name_examples(
    block: Sample, atlas: Atlas, names: Names, lessons: Lessons, held_out: Integers
) -> _Examples:
    points, clusters = atlas.place(block.features, block.is_unknown_script)
    texts, usable = name_glyphs(block, clusters, atlas, names, lessons)
    return _Examples(
        points[usable], clusters[usable], texts[usable], np.isin(block.page[usable], held_out)
    )


def _fit_classifier(examples: _Examples) -> list[Part]:
    points, clusters, names, is_held_out = examples
    return [
        fit_part(points[rows], clusters[rows], names[rows]) for rows in (~is_held_out, is_held_out)
    ]


def _score(examples: _Examples, classifier: Classifier) -> Counter[tuple[str, str]]:
    points, _, names, is_held_out = examples
    given = classifier.predict(points[is_held_out])
    return Counter(zip(names[is_held_out].tolist(), given.tolist(), strict=True))
