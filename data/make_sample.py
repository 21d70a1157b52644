"""Render the synthetic sample archive: `python data/make_sample.py FONTS`.

FONTS is the `fonts` folder that gather_training_material.sh makes.
"""

import sys
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from patrec_dask.reader.training.wear import grain, wear

HERE = Path(__file__).parent
DPI, SIZE, MARGIN = 300, (1500, 1800), 150


class Document(NamedTuple):
    name: str
    text: str
    font: str
    points: float
    leading: float = 1.35
    columns: int = 1
    is_grey: bool = False


DOCUMENTS = (
    Document("harbour/annual-report.pdf", "harbour", "roman/OldStandard-Regular.ttf", 11.5),
    Document(
        "harbour/letter.tif", "letter", "typewriter/texgyrecursor-bold.otf", 9.5, 1.6, is_grey=True
    ),
    Document("gazette.tif", "gazette", "roman/texgyretermes-regular.otf", 8.5, 1.25, columns=2),
    Document("jardin.tif", "jardin", "roman/EBGaramond12-Regular.otf", 12),
    Document("muehle.tif", "muehle", "blackletter/unifrakturmaguntia-latin-400-normal.woff", 12.5),
)


def main(fonts: Path) -> None:
    random = Random(1)
    for document in DOCUMENTS:
        text = (HERE / "texts" / f"{document.text}.txt").read_text("utf-8")
        pages, transcriptions = zip(
            *(set_page(page, document, fonts) for page in text.split("\f")), strict=True
        )
        first, *rest = (scanned(page, document.is_grey, random) for page in pages)
        path = HERE / "archive" / document.name
        path.parent.mkdir(parents=True, exist_ok=True)
        compression = (
            {"compression": "jpeg", "quality": 45}
            if document.is_grey
            else {"compression": "group4"}
        )
        first.save(path, save_all=True, append_images=rest, dpi=(DPI, DPI), **compression)
        truth = HERE / "transcriptions" / f"{document.name}.txt"
        truth.parent.mkdir(parents=True, exist_ok=True)
        truth.write_text("\f".join(transcriptions), "utf-8")


def set_page(text: str, document: Document, fonts: Path) -> tuple[Image.Image, str]:
    """The first line is the heading; each other is a paragraph."""
    size = document.points * DPI / 72
    body, display = (ImageFont.truetype(fonts / document.font, size * scale) for scale in (1, 1.4))
    heading, *paragraphs = text.strip().splitlines()
    page = Image.new("L", SIZE)
    draw = ImageDraw.Draw(page)
    draw.text((SIZE[0] / 2, MARGIN), heading, 255, display, "ma")

    gutter = 1.4 * size
    width = (SIZE[0] - 2 * MARGIN + gutter) / document.columns - gutter
    lines = [line for paragraph in paragraphs for line in wrap(paragraph, body, width, indent=size)]
    depth = -(-len(lines) // document.columns)
    for number, (words, indent, is_last) in enumerate(lines):
        column, row = divmod(number, depth)
        x, y = (
            MARGIN + column * (width + gutter) + indent,
            MARGIN + size * (3 + row * document.leading),
        )
        spare = width - indent - sum(map(body.getlength, words))
        space = (
            body.getlength(" ") if is_last or document.is_grey else spare / max(len(words) - 1, 1)
        )
        for word in words:
            draw.text((x, y), word, 255, body)
            x += body.getlength(word) + space
    return page, "".join(
        f"{line}\n" for line in (heading, *(" ".join(words) for words, _, _ in lines))
    )


def wrap(
    paragraph: str, font: ImageFont.FreeTypeFont, width: float, indent: float
) -> list[tuple[list[str], float, bool]]:
    """Each line's words, its indent, and whether it ends the paragraph."""
    lines: list[list[str]] = [[]]
    for word in paragraph.split():
        if font.getlength(" ".join([*lines[-1], word])) > width - indent * (len(lines) == 1):
            lines.append([])
        lines[-1].append(word)
    return [(words, indent * (n == 0), n == len(lines) - 1) for n, words in enumerate(lines)]


def scanned(page: Image.Image, is_grey: bool, random: Random) -> Image.Image:
    askew = page.rotate(random.uniform(-1.5, 1.5), Image.Resampling.BICUBIC)
    ink = wear(np.asarray(askew, np.float32) / 255, random, severity=0.6)
    if not is_grey:
        return Image.fromarray(ink < 0.45 * ink.max())
    stains = Image.fromarray(grain((18, 15), 1.6, random)).resize(SIZE, Image.Resampling.BICUBIC)
    paper = 215 + 5 * np.asarray(stains)
    return Image.fromarray((paper * (1 - 0.8 * ink)).astype(np.uint8))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
