"""What printing, age and scanning do to ink. Images are float32, ink 1 on 0."""

from functools import cache
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

Ink = NDArray[np.float32]


def wear(ink: Ink, random: Random, severity: float = 1) -> Ink:
    """Spread or starve the ink, speckle it, and scan it in grey or in black and white."""
    severity *= random.choice((0.25, 0.6, 1, 1))
    worn = np.asarray(
        cv2.GaussianBlur(ink, (0, 0), random.uniform(0.4, 0.6 + 0.9 * severity)), np.float32
    )
    worn /= max(0.3, float(worn.max()))
    worn *= 1 + grain(ink.shape, 12, random) * random.uniform(0, 0.14 * severity)
    worn *= 1 + grain(ink.shape, 1.6, random) * random.uniform(0, 0.24 * severity)
    worn += grain(ink.shape, 0.8, random) * random.uniform(0, 0.06 * severity)
    if random.random() < 0.2 * severity:
        worn += grain(ink.shape, 1.6, random) > random.uniform(2.9, 3.8)
    if random.random() < 0.25:
        worn = _at_low_resolution(worn, random.uniform(0.62 - 0.32 * severity, 0.8))
    threshold = 0.42 + severity * random.uniform(-0.22, 0.14)
    contrast = random.choice((1.3, 2, 4, 30, 30))
    worn = np.clip((worn - threshold) * contrast + 0.5, 0, 1)
    return np.asarray(worn * (random.uniform(0.6, 1) if contrast < 3 else 1), np.float32)


def show_through(ink: Ink, random: Random) -> Ink:
    """Add the ghost of the other side of the leaf."""
    ghost = np.roll(ink[:, ::-1], random.randrange(ink.shape[0]), axis=0)
    ghost = np.asarray(cv2.GaussianBlur(ghost, (0, 0), random.uniform(0.7, 2)), np.float32)
    return np.asarray(np.maximum(ink, ghost * random.uniform(0.15, 0.55)))


def grain(shape: tuple[int, ...], size: float, random: Random) -> Ink:
    """Noise of unit variance whose blobs are about `size` pixels across."""
    sheet = _noise_sheet(size)
    if shape[0] >= sheet.shape[0] or shape[1] >= sheet.shape[1]:
        sheet = np.pad(sheet, ((0, shape[0]), (0, shape[1])), "wrap")
    top, left = (random.randrange(sheet.shape[axis] - shape[axis]) for axis in (0, 1))
    return sheet[top : top + shape[0], left : left + shape[1]]


@cache
def _noise_sheet(size: float) -> Ink:
    noise = np.random.default_rng(0).standard_normal((600, 4000), np.float32)
    smooth = np.asarray(cv2.GaussianBlur(noise, (0, 0), size), np.float32)
    return np.asarray(smooth / smooth.std())


def _at_low_resolution(ink: Ink, factor: float) -> Ink:
    small = cv2.resize(ink, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(small, ink.shape[::-1]), np.float32)
