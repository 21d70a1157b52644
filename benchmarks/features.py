"""Glyphs a second on one core for every family, beside scikit-image where it has the like."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from skimage import feature, measure, transform
from threadpoolctl import threadpool_limits

from benchmarks.harness import print_header, print_row
from patrec_dask.features import FAMILIES, normalise
from patrec_dask.settings import Normalisation
from patrec_dask.workbench.sets.pictures import read_idx

GLCM_PROPERTIES = "ASM", "entropy", "contrast", "correlation", "homogeneity", "mean", "variance"


def _moments(glyph: np.ndarray, order: int) -> np.ndarray:
    return measure.moments_normalized(measure.moments_central(glyph, order=order), order)


def _glcm(glyph: np.ndarray) -> object:
    pairs = feature.graycomatrix(glyph >> 5, [1], np.arange(4) * np.pi / 4, 8, True, True)
    return [feature.graycoprops(pairs, name) for name in GLCM_PROPERTIES]


PEERS: dict[str, Callable[[np.ndarray], object]] = {
    "gradients": lambda glyph: feature.hog(glyph, 8, (5, 10), (1, 1)),
    "sobel": lambda glyph: feature.hog(glyph, 12, (5, 5), (1, 1)),
    "roberts": lambda glyph: feature.hog(glyph, 12, (5, 5), (1, 1)),
    "zones": lambda glyph: transform.resize_local_mean(glyph, (5, 5)),
    "moments": lambda glyph: _moments(glyph, 4),
    "hu": lambda glyph: measure.moments_hu(_moments(glyph, 3)),
    "glcm": _glcm,
}


def pace(work: Callable[[np.ndarray], object], glyphs: np.ndarray) -> float:
    """The best of three rounds, by CPU time."""
    work(glyphs[:2])
    rounds = []
    for _ in range(3):
        started = time.process_time()
        work(glyphs)
        rounds.append(time.process_time() - started)
    return len(glyphs) / min(rounds)


def one_at_a_time(peer: Callable[[np.ndarray], object], glyphs: np.ndarray) -> object:
    return [peer(glyph) for glyph in glyphs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds glyphs/mnist/")
    raw = read_idx(parser.parse_args().corpus / "glyphs/mnist/t10k-images-idx3-ubyte.gz").pictures
    assert raw is not None
    cv2.setNumThreads(1)
    threadpool_limits(1)
    upright = partial(normalise, choices=Normalisation(size="moments", slant="moments"))
    glyphs = upright(raw)
    print_header("Family", "Columns", "Glyphs a second", "Times scikit-image")
    print_row("(normalising)", "", f"{round(pace(upright, raw), -3):,.0f}", "")
    for name, family in FAMILIES.items():
        ours = pace(family, glyphs)
        ratio = (
            round(ours / pace(partial(one_at_a_time, PEERS[name]), glyphs[:300]))
            if name in PEERS
            else ""
        )
        print_row(name, len(family.columns), f"{round(ours, -3):,.0f}", ratio)


if __name__ == "__main__":
    main()
