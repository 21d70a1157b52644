"""The top of the hierarchy, laid out for drawing."""

from typing import NamedTuple

import numpy as np

from patrec_dask.learn.atlas import Atlas

BRANCHES = 44


class Branch(NamedTuple):
    clusters: range  # like clusters have neighbouring numbers
    largest: int


class Dendrogram(NamedTuple):
    branches: list[Branch]
    # Each joins two points: x in branches and height from 0 to 1 of each, then the joint's height.
    joints: list[tuple[float, float, float, float, float]]


def spans(atlas: Atlas) -> list[range]:
    """The clusters under each node of the hierarchy, leaves first."""
    nodes = [range(cluster, cluster + 1) for cluster in range(len(atlas))]
    for left, right in atlas.linkage[:, :2].astype(int).tolist():
        nodes.append(range(nodes[left].start, nodes[right].stop))
    return nodes


def lay_out(atlas: Atlas) -> Dendrogram:
    count, nodes = len(atlas), spans(atlas)
    first_shown = max(0, count - BRANCHES)  # of the merges
    merges = atlas.linkage[first_shown:]
    ends = [
        node for node in merges[:, :2].astype(int).ravel().tolist() if node < count + first_shown
    ]
    ends = sorted(ends or [len(nodes) - 1], key=lambda node: nodes[node].start)
    points = {node: (place + 0.5, 0.0) for place, node in enumerate(ends)}
    heights = np.sqrt(merges[:, 2] / max(merges[:, 2].max(initial=0), 1e-9))
    joints = []
    for node, ((left, right, _, _), height) in enumerate(
        zip(merges.tolist(), heights.tolist(), strict=True), count + first_shown
    ):
        a, b = points[int(left)], points[int(right)]
        joints.append((*a, *b, height))
        points[node] = (a[0] + b[0]) / 2, height
    branches = [
        Branch(nodes[n], max(nodes[n], key=lambda cluster: atlas.sizes[cluster])) for n in ends
    ]
    return Dendrogram(branches, joints)
