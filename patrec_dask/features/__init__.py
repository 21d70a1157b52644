"""Families of glyph features. Each is one function from a batch of pictures to a uint8 matrix."""

from collections.abc import Callable, Iterable

from patrec_dask.features.gradients import gradient_directions
from patrec_dask.page import Grey

# The reader's `embedding` is a family too, but it comes with the reading and is always stored.
FAMILIES: dict[str, Callable[[Grey], Grey]] = {"gradients": gradient_directions}


def describe(pictures: Grey, embeddings: Grey, families: Iterable[str]) -> dict[str, Grey]:
    return {
        name: embeddings if name == "embedding" else FAMILIES[name](pictures) for name in families
    }
