"""Texture, of a glyph or of a whole page: co-occurring greys, and the directions of edges."""

import numba
import numpy as np

from patrec_dask.features.family import binary, family, named
from patrec_dask.page import Floats, Grey, Mask

LEVELS = 8
ANGLES = 0, 45, 90, 135
STATISTICS = (
    *("second-moment", "entropy", "likeliest", "contrast", "correlation"),
    *("homogeneity", "mean", "variance", "energy"),
)
# Down and across to each neighbour: east first, then anticlockwise.
_STEPS = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])


@family(named("glcm", STATISTICS, ANGLES), lowest=-1)
def glcm(pictures: Grey) -> Floats:
    """Haralick's statistics of neighbouring pixels in 8 greys, each over its greatest value."""
    pairs = _grey_pairs(pictures).reshape(len(pictures), 4, -1)
    first, second = np.indices((LEVELS, LEVELS)).reshape(2, -1)
    apart = (first - second) ** 2
    weights = np.column_stack([first, first**2, first * second, apart, 1 / (1 + apart)])
    mean, square, product, contrast, homogeneity = np.moveaxis(pairs @ weights, 2, 0)
    variance, moment = square - mean**2, (pairs * pairs).sum(axis=2)
    correlation = np.where(variance > 1e-12, (product - mean**2) / variance.clip(1e-12), 1)
    entropy = -(pairs * np.log(pairs.clip(1e-30), dtype=np.float32)).sum(axis=2)
    top = LEVELS - 1
    return np.hstack(
        [
            *(moment, entropy / np.log(LEVELS**2), pairs.max(axis=2), contrast / top**2),
            *(correlation, homogeneity, mean / top, variance / (top / 2) ** 2, np.sqrt(moment)),
        ]
    )


@family(
    [
        *("edms-direction", "edms-weight"),
        *named("edms", ("homogeneity", "pixel-regularity"), ANGLES),
        *named("edms-edge-regularity", range(0, 360, 45)),
    ]
)
def edms(pictures: Grey) -> Floats:
    """The edge direction matrices of Bataineh, Abdullah and Omar.

    The first counts each edge pixel's neighbours on the edge. The second counts one for each
    pixel: that in the direction which the first found commonest.
    """
    ink = np.pad(binary(pictures), ((0, 0), (1, 1), (1, 1)))
    inside = ink[:, :-2, 1:-1] & ink[:, 2:, 1:-1] & ink[:, 1:-1, :-2] & ink[:, 1:-1, 2:]
    edges = ink.copy()
    edges[:, 1:-1, 1:-1] &= ~inside
    rings = _edge_rings(edges)
    has_neighbour = np.arange(256)[:, None] >> np.arange(8) & 1
    first, pixels = rings @ has_neighbour, rings.sum(axis=1, keepdims=True).clip(1)
    # Opposite directions always tie in the first matrix; the smaller angle then goes first.
    second = _first_claims(rings, np.argsort(-first, axis=1, kind="stable"))
    axes = first[:, :4]
    return np.column_stack(
        [
            axes.argmax(axis=1) / 3,
            rings.sum(axis=1) / ink.sum(axis=(1, 2)).clip(1),
            axes / axes.sum(axis=1, keepdims=True).clip(1),
            axes / pixels,
            second / pixels,
        ]
    )


@numba.njit(cache=True, nogil=True)
def _grey_pairs(pictures: Grey) -> Floats:
    """For each angle, the share of each pair of greys, taken both ways."""
    count, height, width = pictures.shape
    shares = np.empty((count, 4, LEVELS, LEVELS))
    for glyph in range(count):
        greys = pictures[glyph] >> np.uint8(5)
        pairs = np.zeros((4, LEVELS, LEVELS), np.int32)
        for y in range(height):
            for x in range(width):
                for angle in range(4):
                    row, column = y + _STEPS[angle, 0], x + _STEPS[angle, 1]
                    if row >= 0 and 0 <= column < width:
                        pairs[angle, greys[y, x], greys[row, column]] += 1
        for angle in range(4):
            shares[glyph, angle] = (pairs[angle] + pairs[angle].T) / max(2 * pairs[angle].sum(), 1)
    return shares


@numba.njit(cache=True, nogil=True)
def _edge_rings(edges: Mask) -> Floats:
    """How many edge pixels have each of the 256 patterns of neighbours."""
    count, height, width = edges.shape
    rings = np.zeros((count, 256))
    for glyph in range(count):
        for y in range(1, height - 1):
            for x in range(1, width - 1):
                if edges[glyph, y, x]:
                    ring = 0
                    for way in range(8):
                        ring |= edges[glyph, y + _STEPS[way, 0], x + _STEPS[way, 1]] << way
                    rings[glyph, ring] += 1
    return rings


@numba.njit(cache=True, nogil=True)
def _first_claims(rings: Floats, ranks: np.ndarray) -> Floats:
    claims = np.zeros((len(rings), 8))
    for glyph, ring in zip(*np.nonzero(rings)):  # noqa: B905 (Numba's zip has no `strict`)
        for way in ranks[glyph]:
            if ring >> way & 1:
                claims[glyph, way] += rings[glyph, ring]
                break
    return claims
