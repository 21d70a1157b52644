"""Single characters drawn for tests."""

from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def glyph(text, size=26, turn=0, side=32, weight=0):
    picture = Image.new("L", (side, side))
    font = ImageFont.load_default(size)
    ImageDraw.Draw(picture).text((side / 2, side / 2), text, 255, font, "mm", stroke_width=weight)
    return np.array(picture.rotate(turn, Image.Resampling.BILINEAR))


def glyphs(letters="AEHOT", each=30, seed=0):
    random, names = Random(seed), [*letters] * each
    drawn = [
        glyph(name, random.randint(18, 28), random.gauss(0, 6), weight=random.randint(0, 1))
        for name in names
    ]
    return np.array(drawn), np.array(names)


def class_folders(folder, pictures, names, on_white=True):
    for number, (picture, name) in enumerate(zip(pictures, names, strict=True)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(~picture if on_white else picture).save(folder / name / f"{number}.png")
    return folder


def blobs(count=900, centres=6, spread=1.0):
    random = np.random.default_rng(0)
    labels = random.integers(centres, size=count)
    points = random.normal(0, 3, (centres, 8))[labels] + random.normal(0, spread, (count, 8))
    return points.astype(np.float32), labels
