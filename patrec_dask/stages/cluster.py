"""Cluster: scale and project a sample of the glyphs, then k-means, then the hierarchy."""

import logging
import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from distributed import Client

from patrec_dask.learn.atlas import Atlas, draw_atlas
from patrec_dask.learn.clustering import kmeans
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.clustering.rarity import Rarity
from patrec_dask.learn.projection import Projection, family_scales, in_unknown_script
from patrec_dask.learn.sample import Sample
from patrec_dask.stages.basis import basis_of, last_generation, outgrows
from patrec_dask.stages.run import Run
from patrec_dask.stages.runtime.dispatch import Remote, submit
from patrec_dask.stages.sampling import Sampled, draw_sample
from patrec_dask.store.catalogue import Catalogue
from patrec_dask.store.generations import Basis, Generation, PageName
from patrec_dask.store.labels import Labels

MOST_CLUSTERS = 1000  # unless more are asked for
MOST_ITERATIONS = 100
SETTLED = 0.006  # the share by which an iteration must lower the inertia to be worth another
PROJECTION_ROWS = 2500  # from each of two blocks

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
    projection = _fit_projection(client, sample, learning.components)
    if learning.distance == "weighted-euclidean":
        projection = submit(client, _evened, projection, sample.blocks[0]).result()
    points = [submit(client, _project, block, projection) for block in sample.blocks]
    rarity, centres = submit(
        client, _seed, points[: 2 + count // 500], count, learning.seed
    ).result()
    weighed = [submit(client, _weigh, block, rarity) for block in points]
    fuzziness = learning.fuzziness if learning.clustering == "fuzzy-c-means" else 1
    centres = distributed_kmeans(client, weighed, centres, learning.power, fuzziness)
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


def distributed_kmeans(
    client: Client,
    blocks: list[Remote],
    centres: Points,
    power: float = 2,
    fuzziness: float = 1,
    gain: float = SETTLED,
) -> Points:
    """Lloyd's method over blocks that stay on their workers: each is points and their weights."""

    def tallies_of(centres: Points) -> list[kmeans.Tally]:
        return [
            *client.gather(
                [submit(client, _kmeans_step, b, centres, power, fuzziness) for b in blocks]
            )
        ]

    return kmeans.settle(centres, tallies_of, gain, MOST_ITERATIONS)


def _fit_projection(client: Client, sample: Sampled, components: int) -> Projection:
    from dask_ml.decomposition import PCA
    from dask_ml.preprocessing import StandardScaler

    heads = [submit(client, _head, block) for block in sample.blocks[:2]]
    sizes = client.gather([submit(client, len, head) for head in heads])
    width = sum(sample.families.values())
    with client.as_current(), warnings.catch_warnings(action="ignore"):
        features = _as_array([submit(client, _features, head) for head in heads], sizes, width)
        scaler = StandardScaler().fit(features)
        mean = np.asarray(scaler.mean_, np.float32)
        scales = family_scales(scaler.var_, sample.families)
        if min(sizes) <= width:  # too few glyphs to find axes in, or to need them
            return Projection(mean, scales, np.eye(width, dtype=np.float32))
        scaled = _as_array([submit(client, _scaled, h, mean, scales) for h in heads], sizes, width)
        axes = PCA(min(components, width), svd_solver="tsqr").fit(scaled).components_.T
    return Projection(mean, scales, np.ascontiguousarray(axes, np.float32))


def _as_array(blocks: list[Remote], sizes: list[int], width: int) -> Any:
    import dask.array as da

    pairs = zip(blocks, sizes, strict=True)
    return da.concatenate(
        [da.from_delayed(block, (size, width), np.float32) for block, size in pairs if size]
    )


def _head(block: Sample) -> Sample:
    block = block[block.stands_for > 0]
    return block[:: 1 + len(block) // PROJECTION_ROWS]


def _features(block: Sample) -> Points:
    return block.features.astype(np.float32)


def _scaled(block: Sample, mean: Points, scales: Points) -> Points:
    return (block.features - mean) * scales[block.is_unknown_script.astype(np.intp)]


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


def _kmeans_step(
    block: tuple[Points, Points | None], centres: Points, power: float, fuzziness: float
) -> kmeans.Tally:
    return kmeans.tally(block[0], centres, block[1], power, fuzziness)
