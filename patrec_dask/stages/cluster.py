"""Cluster: scale and project a sample of the glyphs, then k-means, then the hierarchy."""

import logging
import math
from dataclasses import replace

import numpy as np

from patrec_dask.learn.atlas import Atlas, draw_atlas
from patrec_dask.learn.clustering import kmeans
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.clustering.rarity import Rarity
from patrec_dask.learn.projection import Moments, Projection, in_unknown_script
from patrec_dask.learn.sample import Sample
from patrec_dask.stages.due.basis import basis_of, last_generation, outgrows
from patrec_dask.stages.learning.kmeans import distributed_kmeans
from patrec_dask.stages.learning.sampling import Sampled, draw_sample
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import submit
from patrec_dask.store.catalogue import Catalogue
from patrec_dask.store.generations import Basis, Generation, PageName
from patrec_dask.store.labels import Labels

MOST_CLUSTERS = 1000  # unless more are asked for
PROJECTION_ROWS = 2500  # from each block

log = logging.getLogger(__name__)


class Clustering:
    """The clusters to train on, with their sample; neither if there is nothing to learn."""

    def __init__(self, basis: Basis, labels: Labels, previous: Generation | None) -> None:
        self.basis, self.labels, self.previous = basis, labels, previous
        self.is_current = False  # the previous generation still serves
        self.sample: Sampled | None = None
        self.atlas: Atlas | None = None
        self.exemplar_pages: dict[int, PageName] = {}


def cluster(run: Run, catalogue: Catalogue) -> Clustering:
    with run.stage("cluster"):
        labels, previous = Labels.load(run.out), last_generation(run.job)
        basis = basis_of(run.job, catalogue, labels, previous)
        result = Clustering(basis, labels, previous)
        if previous and not run.settings.relearn and not outgrows(basis, previous.basis):
            result.basis = previous.basis._replace(teaching=basis.teaching)
            result.is_current = result.basis == previous.basis
            result.atlas = previous.model.atlas if previous.model else None
            result.exemplar_pages = previous.exemplar_pages
        glyphs = sum(catalogue.shape_counts)
        if result.is_current or not glyphs:
            return result

        count = basis.clusters_asked or default_cluster_count(glyphs)
        result.sample = draw_sample(run, catalogue, labels, count)
        if not result.atlas:
            log.info("Clustering %s glyphs", f"{glyphs:,}")
            result.atlas = _make_atlas(run, result.sample, count)
            for rank in np.unique(result.atlas.exemplars["page"]).tolist():
                entry = catalogue.pages[rank].entry
                result.exemplar_pages[rank] = PageName(entry.file, entry.checksum, entry.number)
        return result


def default_cluster_count(glyphs: int) -> int:
    return max(1, min(round(2.4 * math.sqrt(glyphs)), glyphs // 4, MOST_CLUSTERS))


def _make_atlas(run: Run, sample: Sampled, count: int) -> Atlas:
    client, learning = run.client, run.settings.learning
    projection = Projection.fitted(
        client.gather([submit(client, _moments, block) for block in sample.blocks]),
        sample.families,
        learning.components,
    )
    if learning.distance == "weighted-euclidean":
        projection = submit(client, _evened, projection, sample.blocks[0]).result()
    points = [submit(client, _project, block, projection) for block in sample.blocks]
    rarity, centres = submit(
        client, _seed, points[: 2 + count // 500], count, learning.seed
    ).result()
    weighed = [submit(client, _weigh, block, rarity) for block in points]
    fuzziness = learning.fuzziness if learning.clustering == "fuzzy-c-means" else 1
    centres = distributed_kmeans(client, weighed, sample.size, centres, learning.power, fuzziness)
    atlas: Atlas = submit(
        client,
        draw_atlas,
        sample.pool,
        projection,
        centres,
        learning.linkage_in_use,
        learning.power,
    ).result()
    return atlas


def _moments(block: Sample) -> Moments:
    block = block[block.stands_for > 0]
    block = block[:: 1 + len(block) // PROJECTION_ROWS]
    return Moments.of(block.features, block.is_unknown_script)


def _project(block: Sample, projection: Projection) -> Points:
    block = block[block.stands_for > 0]
    return projection(block.features, block.is_unknown_script)


def _evened(projection: Projection, block: Sample) -> Projection:
    """With every component of one variance, and their total as it was."""
    spreads = projection(block.features, block.is_unknown_script)[:, :-1].std(axis=0).clip(1e-3)
    return replace(projection, axes=projection.axes * np.sqrt((spreads**2).mean()) / spreads)


def _seed(blocks: list[Points], count: int, seed: int) -> tuple[Rarity, Points]:
    """An unknown script is read by its clusters alone, so it gets more than its share of them."""
    points = np.concatenate(blocks)
    rarity = Rarity.of(points[:: max(1, len(points) // (10 * count))], count, seed)
    lots = np.random.default_rng(seed).exponential(size=len(points)) / rarity(points)
    drawn = points[np.argsort(lots)]
    is_unknown = in_unknown_script(drawn)
    unknown = count if is_unknown.all() else math.ceil(count * min(2.5 * is_unknown.mean(), 0.8))
    shares = (drawn[is_unknown], unknown), (drawn[~is_unknown], count - unknown)
    centres = [kmeans.seed_centres(own[: 12 * n], n, seed) for own, n in shares if n]
    return rarity, np.concatenate(centres)


def _weigh(points: Points, rarity: Rarity) -> tuple[Points, Points]:
    return points, rarity(points)
