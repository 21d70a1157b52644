"""k-means over blocks of points that stay on their workers."""

import numpy as np
from distributed import Client

from patrec_dask.learn.clustering import kmeans
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.stages.runtime.dispatch import Remote, batches, submit, thread_count
from patrec_dask.stages.runtime.rows import Rows

BLOCK_ROWS = 250_000
SETTLED = 0.006  # the share by which a step must lower the inertia to be worth another


def distributed_kmeans(
    client: Client,
    blocks: list[Remote],
    rows: int,
    centres: Points,
    power: float = 2,
    fuzziness: float = 1,
    gain: float = SETTLED,
) -> Points:
    """Each block is points, and their weights or None."""

    def tallies_of(centres: Points, stride: int) -> list[kmeans.Tally]:
        shared = centres, stride, power, fuzziness
        return [*client.gather([submit(client, _tally, block, *shared) for block in blocks])]

    return kmeans.settle(centres, tallies_of, rows, gain)


def cluster_rows(
    rows: Rows, count: int, seed: int, power: float = 2, fuzziness: float = 1
) -> Points:
    """From the start, and to a finer end than an archive's atlas needs."""
    client, some = rows.client, min(len(rows), 2000 + 12 * count)
    drawn = rows[np.sort(np.random.default_rng(seed).choice(len(rows), some, replace=False))]
    centres = submit(client, kmeans.seed_centres, drawn.joined(), count, seed)
    parts = batches(rows.chunks, max(1, BLOCK_ROWS // max(rows.sizes)), thread_count(client))
    blocks = [submit(client, _unweighted, [*part]) for part in parts]
    return distributed_kmeans(client, blocks, len(rows), centres.result(), power, fuzziness, 1e-4)


def _unweighted(chunks: list[Points]) -> tuple[Points, None]:
    return np.concatenate(chunks) if chunks[1:] else chunks[0], None


def _tally(
    block: tuple[Points, Points | None],
    centres: Points,
    stride: int,
    power: float,
    fuzziness: float,
) -> kmeans.Tally:
    points, weights = block
    weights = None if weights is None else weights[::stride]
    return kmeans.tally(points[::stride], centres, weights, power, fuzziness)
