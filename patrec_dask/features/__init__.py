"""Families of glyph features. Each is one function from a batch of pictures to named columns."""

from collections.abc import Iterable

import numpy as np

from patrec_dask.features import contours, edges, rays, structure, texture, transforms, zoning
from patrec_dask.features.family import Family, Values, union
from patrec_dask.features.gradients import gradients
from patrec_dask.features.normalisation import normalise
from patrec_dask.page import Grey
from patrec_dask.settings import Normalisation

_VAMVAKAS = union(zoning.zones, rays.mass_profiles)

# The reader's `embedding` is a family too, but it comes with the reading and is always stored.
FAMILIES: dict[str, Family] = {
    "gradients": gradients,
    "sobel": edges.sobel,
    "roberts": edges.roberts,
    "kirsch": edges.kirsch,
    "pixels": zoning.pixels,
    "zones": zoning.zones,
    "contour-directions": contours.contour_directions,
    "skeleton-directions": structure.skeleton_directions,
    "projections": zoning.projections,
    "profiles": rays.profiles,
    "contour-profiles": contours.contour_profiles,
    "mass-profiles": rays.mass_profiles,
    "crossings": rays.crossings,
    "distances": rays.distances,
    "loci": rays.loci,
    "extended-loci": rays.extended_loci,
    "vamvakas-65": _VAMVAKAS,
    "vamvakas-325": union(_VAMVAKAS, rays.clearances, rays.fine_profiles),
    "kavallieratou": union(zoning.projections, rays.radial),
    "uci-letter": rays.uci_letter,
    "structure": structure.structure,
    "chain-codes": contours.chain_codes,
    "dots": structure.dots,
    "fourier": contours.fourier,
    "moments": transforms.moments,
    "hu": transforms.hu,
    "zernike-magnitude": transforms.zernike_magnitude,
    "zernike-real": transforms.zernike_real,
    "zernike": transforms.zernike,
    "dct": transforms.dct,
    "wavelets": transforms.wavelets,
    "glcm": texture.glcm,
    "edms": texture.edms,
    "glcm-edms": union(texture.glcm, texture.edms),
    "robinson": edges.robinson,
}


def measure(pictures: Grey, families: Iterable[str], normalisation: Normalisation) -> Values:
    pictures = normalise(pictures, normalisation)
    return np.hstack([FAMILIES[name](pictures) for name in families])


def columns_of(families: Iterable[str]) -> list[tuple[str, str]]:
    """The family and the name of each column."""
    return [(name, column) for name in families for column in FAMILIES[name].columns]


def describe(
    pictures: Grey, embeddings: Grey, families: Iterable[str], normalisation: Normalisation
) -> dict[str, Grey]:
    """In 8 bits, for the store."""
    pictures = normalise(pictures, normalisation)
    return {
        name: embeddings if name == "embedding" else FAMILIES[name].in_bytes(pictures)
        for name in families
    }
