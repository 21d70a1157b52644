"""Rubber stamps, drawn and then pressed on pages."""

import math
from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

Box = tuple[int, int, int, int]  # left, top, right, bottom


def _font(size: float, face: str = "DejaVuSans-Bold") -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"{face}.ttf", size)


def round_stamp(
    rim: str = "COUNTY RECORD OFFICE * ", middle: str = "1908", side: int = 300
) -> Image.Image:
    """Ink 255 on 0, as are the others."""
    stamp = Image.new("L", (side, side))
    for place, letter in enumerate(rim):
        layer = Image.new("L", stamp.size)
        ImageDraw.Draw(layer).text((side / 2, 0.125 * side), letter, 255, _font(side / 9), "mm")
        stamp = ImageChops.lighter(
            stamp, layer.rotate(-360 * place / len(rim), Image.Resampling.BICUBIC)
        )
    pen = ImageDraw.Draw(stamp)
    for radius, width in ((0.48, 55), (0.28, 90)):
        pen.circle((side / 2, side / 2), radius * side, None, 255, max(2, side // width))
    pen.text((side / 2, side / 2), middle, 255, _font(side / 6), "mm")
    return stamp


def oblong_stamp(top: str = "RECEIVED", foot: str = "12 MAY 1921", side: int = 380) -> Image.Image:
    stamp = Image.new("L", (side, side * 2 // 5))
    pen = ImageDraw.Draw(stamp)
    pen.rounded_rectangle((4, 4, side - 5, stamp.height - 5), side / 30, None, 255, side // 80)
    pen.text((side / 2, 0.13 * side), top, 255, _font(side / 7, "DejaVuSerif-Bold"), "mm")
    pen.text((side / 2, 0.29 * side), foot, 255, _font(side / 10, "DejaVuSans"), "mm")
    return stamp


def signature(seed: int = 0, side: int = 420) -> Image.Image:
    random, along = np.random.default_rng(seed), np.linspace(0, 1, 900)
    waves = np.sin(
        along[:, None, None] * random.uniform(15, 75, (2, 4)) + random.uniform(0, 6, (2, 4))
    ).sum(axis=2)
    points = np.column_stack([0.12 + 0.76 * along + 0.03 * waves[:, 0], 0.2 + 0.04 * waves[:, 1]])
    stamp = Image.new("L", (side, side * 2 // 5))
    ImageDraw.Draw(stamp).line((points * side).ravel().tolist(), 255, side // 100, "curve")
    return stamp


def on_paper(stamp: Image.Image) -> Image.Image:
    return ImageChops.invert(stamp.point(lambda ink: ink * 0.7))


def press(page: Image.Image, stamp: Image.Image, random: Random, hidden: bool = True) -> Box:
    """At 0.7 to 1.4 times its size, at any angle, unevenly inked, and with a quarter missing."""
    (width, height), scale = stamp.size, random.uniform(0.7, 1.4)
    grain = Image.fromarray(
        np.random.default_rng(random.getrandbits(32)).integers(
            170, 256, (height // 6, width // 6), np.uint8
        )
    )
    ink = ImageChops.multiply(stamp, grain.resize(stamp.size, Image.Resampling.BICUBIC))
    shown = Image.new("L", stamp.size, 255)
    quarters = (
        (0, 0, 0.5, 0.5),
        (0.5, 0.5, 1, 1),
        (0.5, 0, 1, 0.5),
        (0, 0, 0.25, 1),
        (0, 0.75, 1, 1),
    )
    left, top, right, bottom = (
        np.multiply(random.choice(quarters), stamp.size * 2).astype(int).tolist()
    )
    shown.paste(0 if hidden else 255, (left, top, right, bottom))
    degrees, size = random.uniform(0, 360), (math.ceil(width * scale), math.ceil(height * scale))
    whole, ink = (
        own.resize(size, Image.Resampling.LANCZOS).rotate(degrees, Image.Resampling.BICUBIC, True)
        for own in (stamp, ImageChops.multiply(ink, shown))
    )
    x, y = (
        round(max(0, room - own) * random.uniform(0.15, 0.85))
        for room, own in zip(page.size, ink.size, strict=True)
    )
    strength, place = random.uniform(0.5, 0.9), (x, y, x + ink.width, y + ink.height)
    film = ImageChops.invert(
        ink.filter(ImageFilter.GaussianBlur(0.6)).point(lambda v: v * strength)
    )
    page.paste(ImageChops.multiply(page.crop(place), film), place)
    left, top, right, bottom = whole.point(lambda v: v > 127).getbbox() or (0, 0, 0, 0)
    return x + left, y + top, x + right, y + bottom


def overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b)) - shared)
