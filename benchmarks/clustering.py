"""k-means and the hierarchy on a million glyphs, beside the fastest peers.

The glyphs are MNIST's training digits, each shifted in 17 ways, in 64 principal components.
Every program has all the cores and the rows in its memory, and
 its time includes the choice of the first centres.
"""

import argparse
import time
from bisect import bisect
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import print_header, print_row
from patrec_dask.learn.clustering import kmeans
from patrec_dask.learn.clustering.estimators import Hierarchy
from patrec_dask.learn.clustering.hierarchy import cut
from patrec_dask.learn.clustering.quality import purity
from patrec_dask.settings import Settings
from patrec_dask.stages.learning.kmeans import cluster_rows
from patrec_dask.stages.runtime.connection import connect
from patrec_dask.stages.runtime.rows import Rows
from patrec_dask.workbench.sets.pictures import read_idx

ROWS, COLUMNS, CLUSTERS, BRANCHES = 1_000_000, 64, 512, 30
NEAR = 1.005


def glyphs(corpus: Path) -> tuple[np.ndarray, np.ndarray]:
    found = read_idx(corpus / "glyphs" / "mnist" / "train-images-idx3-ubyte.gz")
    pictures, digits = found.pictures, found.classes.astype(int)
    shifts = sorted(product(range(-2, 3), repeat=2), key=lambda shift: np.hypot(*shift))[:17]
    axes = PCA(COLUMNS, random_state=0).fit(pictures[:10_000].reshape(10_000, -1))
    moved = (np.roll(pictures, shift, (1, 2)).reshape(len(pictures), -1) for shift in shifts)
    points = np.concatenate([axes.transform(own).astype(np.float32) / 255 for own in moved])
    order = np.random.default_rng(0).permutation(len(points))[:ROWS]
    return points[order], digits[order % len(digits)]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.monotonic()
    result = work()
    return time.monotonic() - started, result


def by_faiss(points: np.ndarray) -> np.ndarray:
    import faiss

    (model := faiss.Kmeans(COLUMNS, CLUSTERS)).train(points)
    return model.centroids


def by_dask_ml(points: Any) -> np.ndarray:
    """Its own start finds a tenth of the centres, in minutes; so it is given scikit-learn's."""
    from dask_ml.cluster import KMeans
    from sklearn.cluster import kmeans_plusplus

    first = kmeans_plusplus(points[:25_000].compute(), CLUSTERS, random_state=0)[0]
    return KMeans(CLUSTERS, init=first, max_iter=10).fit(points).cluster_centers_


def our_steps(rows: Rows) -> list[tuple[float, np.ndarray]]:
    """The time and the centres after each step."""
    steps, move, started = [], kmeans.move_centres, time.monotonic()

    def noted(*arguments: Any) -> Any:
        moved = move(*arguments)
        steps.append((time.monotonic() - started, moved[0]))
        return moved

    with mock.patch.object(kmeans, "move_centres", noted):
        cluster_rows(rows, CLUSTERS, seed=0)
    return steps


def compare_means(points: np.ndarray) -> None:
    import dask.array as da

    def inertia(centres: np.ndarray) -> float:
        return float(kmeans.assign(points, centres.astype(np.float32))[1].mean(dtype=np.float64))

    peers = {
        "faiss": timed(lambda: by_faiss(points)),
        "scikit-learn": timed(
            lambda: KMeans(CLUSTERS, random_state=0, max_iter=30).fit(points).cluster_centers_
        ),
    }
    with connect(Settings()) as client:
        blocks, size = client.scatter(np.split(points, 4), hash=False), ROWS // 4
        steps = our_steps(Rows(client, blocks, [size] * 4))
        spread = da.concatenate([da.from_delayed(b, (size, COLUMNS), np.float32) for b in blocks])
        peers["dask-ml"] = timed(lambda: by_dask_ml(spread))
    print_header("k-means", "Seconds", "Inertia a row", "Ours to within 0.5% of that", "Ratio")
    for name, (seconds, centres) in peers.items():
        theirs = inertia(centres)
        step = bisect(steps, False, key=lambda step: inertia(step[1]) <= NEAR * theirs)
        ours = steps[step][0] if step < len(steps) else float("inf")
        print_row(name, seconds, f"{theirs:.3f}", ours, seconds / ours)
    print_row("patrec, to its end", steps[-1][0], f"{inertia(steps[-1][1]):.3f}", "", "")


def compare_hierarchies(points: np.ndarray, digits: np.ndarray) -> None:
    import fastcluster

    seconds, ours = timed(lambda: Hierarchy(BRANCHES).fit_predict(points))
    trial = timed(lambda: fastcluster.linkage(points[:5000], "ward"))[0]
    size = int(5000 * (seconds / trial) ** 0.5)
    taken, tree = timed(lambda: fastcluster.linkage(points[:size], "ward"))
    theirs, again = (
        cut(tree, BRANCHES),
        cut(fastcluster.linkage(points[: size * 9 // 10], "ward"), BRANCHES),
    )
    print_header(
        f"Ward's hierarchy, cut in {BRANCHES}",
        "Glyphs",
        "Seconds",
        "Purity by digit",
        "Adjusted Rand index with fastcluster",
    )
    print_row(
        "patrec",
        len(points),
        seconds,
        purity(digits, ours),
        adjusted_rand_score(theirs, ours[:size]),
    )
    print_row("fastcluster", size, taken, purity(digits[:size], theirs), 1.0)
    print_row(
        "fastcluster, less a tenth",
        len(again),
        "",
        purity(digits[: len(again)], again),
        adjusted_rand_score(theirs[: len(again)], again),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds glyphs/mnist/")
    points, digits = glyphs(parser.parse_args().corpus)
    compare_means(points)
    print()
    compare_hierarchies(points, digits)


if __name__ == "__main__":
    main()
