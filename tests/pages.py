"""Pages drawn for tests, with known text."""

import textwrap
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from patrec_dask.page import Scan
from patrec_dask.recognise.page import recognise
from patrec_dask.settings import Recognition
from patrec_dask.workbench.accuracy import Accuracy

ROOT = Path(__file__).parent.parent
SAMPLE, TRANSCRIPTIONS = ROOT / "data" / "archive", ROOT / "data" / "transcriptions"
WORDS = (ROOT / "data" / "texts" / "harbour.txt").read_text().split()[4:]


def prose(lines, width=48, start=0):
    return textwrap.wrap(" ".join((WORDS * 3)[start:]), width)[:lines]


def paper(width=1100, height=700):
    return Image.new("L", (width, height), 255)


def write(page, lines, x=80, y=70, size=36, leading=1.4, fill=0, font=None):
    face = ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
    for row, line in enumerate(lines):
        ImageDraw.Draw(page).text((x, y + row * size * leading), line, fill, face)
    return page


def page_of(lines, width=1100):
    return write(paper(width, 140 + 51 * len(lines)), lines)


def save_page(path, lines, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    page_of(lines).save(path, **options)
    return path


def small_archive(folder, count=3):
    for number in range(1, count + 1):
        save_page(folder / f"p{number}.png", prose(5, start=37 * number))
    return folder


def read(image, **settings):
    return recognise(Scan(np.asarray(image)), Recognition(**settings)).page


def errors(truth, text):
    """The character error rate, in percent."""
    return (
        100
        * Accuracy.of(
            truth if isinstance(truth, str) else "\n".join(truth), text
        ).character_error_rate
    )


def speckled(page, specks=1500, seed=0):
    random, draw = Random(seed), ImageDraw.Draw(page)
    for _ in range(specks):
        x, y, size = (
            random.randrange(page.width),
            random.randrange(page.height),
            random.randint(0, 3),
        )
        draw.ellipse((x, y, x + size, y + size), 0)
    return page
