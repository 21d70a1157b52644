"""Forms filled in with MNIST's test digits and scanned askew, read by `patrec run`."""

import argparse
import io
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont
from rapidfuzz.distance import Levenshtein

from benchmarks.harness import PATREC, print_header, print_row, run
from patrec_dask.workbench.sets.pictures import read_idx

STYLES = "boxes", "joined", "table", "rules", "dotted", "comb"
LABELS = "Account", "Branch", "Amount", "Parish", "Volume", "Folio", "Entry", "Reference"
Digits = Iterator[tuple[np.ndarray, str]]


def fill_in(
    style: str, digits: Digits, random: Random, rows: int = 12, cell: int = 72
) -> tuple[Image.Image, list[str]]:
    """A form and the text of its lines. Some digits touch or cross the lines."""
    page = Image.new("L", (21 * cell, round((1.7 * rows + 3.5) * cell)), 255)
    pen, font, lines = (
        ImageDraw.Draw(page),
        ImageFont.load_default(cell // 2),
        ["Register of payments"],
    )
    pen.text((cell, cell), lines[0], 0, ImageFont.load_default(0.7 * cell))
    pitch, wall = {"boxes": 1.15 * cell, "table": 0.8 * cell}.get(style, cell), max(1, cell // 30)
    for row in range(rows):
        left, top, count = 5 * cell, round((2.5 + 1.7 * row) * cell), 12
        right, foot = left + count * pitch, top + cell
        lines.append(f"{LABELS[row % len(LABELS)]} ")
        pen.text((cell, foot - cell // 5), lines[-1], 0, font, "ls")
        if style == "table":
            pen.rectangle((0.7 * cell, top, left - 0.1 * cell, foot), None, 0, wall)
            pen.rectangle((left - 0.1 * cell - wall + 1, top, right + cell, foot), None, 0, wall)
        elif style == "dotted":
            for x in range(left, round(right), cell // 8):
                pen.ellipse((x, foot, x + wall, foot + wall), 0)
        elif style in ("rules", "comb"):
            pen.line((left, foot, right, foot), 0, wall)
        for place, (ink, name) in enumerate(islice(digits, count)):
            x = left + place * pitch
            if style in ("boxes", "joined"):
                pen.rectangle((x, top, x + cell + wall - 1, foot), None, 0, wall)
            elif style == "comb":
                pen.line((x, foot, x, foot - cell // 5), 0, wall)
            side = round(cell * random.uniform(0.85, 1.05))
            lower = 0.12 * (style in ("rules", "dotted", "comb"))
            corner = (
                x + (cell - side) / 2 + cell * random.gauss(0, 0.04),
                top + (cell - side) / 2 + cell * random.gauss(lower, 0.04),
            )
            mask = Image.fromarray(ink).resize((side, side), Image.Resampling.BICUBIC)
            page.paste(30, (round(corner[0]), round(corner[1])), mask)
            lines[-1] += name
    return page, lines


def scanned(page: Image.Image, degrees: float) -> Image.Image:
    """Turned, blurred, on grey and grainy paper, and saved as a JPEG."""
    page = page.rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor=255)
    grain = np.random.default_rng(0).normal(232, 5, page.size[::-1]).clip(0, 255).astype(np.uint8)
    page = ImageChops.multiply(page.filter(ImageFilter.GaussianBlur(0.6)), Image.fromarray(grain))
    page.save(stream := io.BytesIO(), "JPEG", quality=80)
    return Image.open(stream)


def digits_of(path: Path) -> Digits:
    found = read_idx(path)
    assert found.pictures is not None
    return zip(found.pictures, found.classes.tolist(), strict=True)


def accuracy(truth: str, text: str, digits_only: bool = False) -> float:
    """In percent. Spaces and line breaks count as one."""
    truth, text = (
        "".join(filter(str.isdigit, t)) if digits_only else " ".join(t.split())
        for t in (truth, text)
    )
    return 100 - 100 * Levenshtein.distance(truth, text) / len(truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds glyphs/mnist/")
    mnist, random = parser.parse_args().corpus / "glyphs" / "mnist", Random(0)
    digits, truths = digits_of(mnist / "t10k-images-idx3-ubyte.gz"), {}
    with tempfile.TemporaryDirectory() as name:
        archive, out, model = (Path(name, part) for part in ("forms", "out", "digits.classifier"))
        archive.mkdir()
        for style in STYLES:
            for cell in (40, 56, 72, 100):
                page, truths[style, cell] = fill_in(style, digits, random, cell=cell)
                scanned(page, random.choice((-1, 1)) * random.uniform(1, 8)).save(
                    archive / f"{style}{cell}.png"
                )
        run(
            *PATREC,
            "evaluate",
            mnist / "train-images-idx3-ubyte.gz",
            "--repeats",
            1,
            "--save",
            model,
        )
        run(*PATREC, "run", archive, "--out", out, "--classifier", model)
        print_header("Form", "Digits right", "All the text, with labels and spaces")
        for styles in (*([style] for style in STYLES), STYLES):
            pages = [page for page in truths if page[0] in styles]
            truth = "\n".join(line for page in pages for line in truths[page])
            text = "".join(
                (out / "txt" / f"{style}{cell}.png.txt").read_text() for style, cell in pages
            )
            print_row(
                "all" if styles[1:] else styles[0],
                accuracy(truth, text, True),
                accuracy(truth, text),
            )


if __name__ == "__main__":
    main()
