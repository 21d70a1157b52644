"""Second scans of pages, and forms that differ in a single entry."""

import io
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks.stamps import signature

NAMES = [
    "Smith",
    "Jones",
    "Taylor",
    "Brown",
    "Wilson",
    "Evans",
    "Thomas",
    "Walker",
    "Wright",
    "Hughes",
    "Green",
    "Harris",
]
QUESTIONS = "Surname", "Year of birth", "Parish of baptism", "Trade or calling", "Signed"


def rescanned(page: Image.Image, random: Random) -> Image.Image:
    """At 0.6 to 1.4 times the resolution, askew or on its side, and in other greys."""
    grey, scale = page.convert("L"), random.uniform(0.6, 1.4)
    paper = int(np.quantile(grey.reduce(8), 0.8))
    grey = grey.resize(
        (round(grey.width * scale), round(grey.height * scale)), Image.Resampling.LANCZOS
    )
    degrees = random.uniform(-6, 6) + random.choice((0, 0, 0, 90, 180))
    grey = ImageOps.expand(
        grey.rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor=paper),
        random.randint(0, 40),
        paper,
    )
    gamma = random.uniform(0.8, 1.25)
    grey.point(lambda v: 15 + 225 * (v / 255) ** gamma).save(
        stream := io.BytesIO(), "JPEG", quality=70
    )
    return Image.open(stream)


def filling(number: int) -> Image.Image:
    """Each differs from the first in one thing: a typed name, a typed year, or the signature."""
    page = Image.new("L", (1650, 2330), 255)
    pen, large, small = (
        ImageDraw.Draw(page),
        *(ImageFont.truetype("DejaVuSerif.ttf", size) for size in (60, 32)),
    )
    pen.text((150, 150), "Application for a reader's ticket", 0, large)
    for row, line in enumerate(
        (
            "The applicant is asked to answer every question below, and to bring",
            "this sheet to the desk together with a letter from a householder.",
        )
        * 4
    ):
        pen.text((150, 300 + 50 * row), line, 0, small)
    which, turn = divmod(number, 3)[::-1]
    entries = (
        NAMES[turn * (which == 0)],
        str(1871 + (turn + 1) * (which == 1)),
        "Saint Mary",
        "Joiner",
        "",
    )
    for row, (question, entry) in enumerate(zip(QUESTIONS, entries, strict=True)):
        pen.text((150, y := 900 + 220 * row), question, 0, small)
        pen.line((560, y + 55, 1480, y + 55), 0, 2)
        pen.text((600, y), entry, 0, ImageFont.truetype("DejaVuSansMono.ttf", 36))
    page.paste(20, (620, 1690), signature((turn + 1) * (which == 2)))
    return page
