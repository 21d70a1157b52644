"""Binarisation, skew, and how pages read when they are turned, negated, skewed or rescaled."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.harness import LATIN_SETS, arguments, print_header, print_row, scans_in
from patrec_dask.imaging.binarisation import BINARISERS, binarise
from patrec_dask.imaging.skew import SKEW_ESTIMATES, estimate_skew
from patrec_dask.page import Scan
from patrec_dask.recognise.page import recognise
from patrec_dask.settings import Recognition
from patrec_dask.workbench.accuracy import Accuracy


def turned(page: Image.Image, degrees: float) -> Image.Image:
    paper = int(np.median(page))
    return page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)


CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "as scanned": lambda page: page,
    "turned 90": lambda page: turned(page, 90),
    "turned 180": lambda page: turned(page, 180),
    "turned 270": lambda page: turned(page, 270),
    "negated": ImageOps.invert,
    "skewed 10": lambda page: turned(page, 10),
    "skewed -10": lambda page: turned(page, -10),
    "half the size": lambda page: page.reduce(2),
    "twice the size": lambda page: page.resize((2 * page.width, 2 * page.height)),
}


def main() -> None:
    corpus = arguments(__doc__).parse_args().corpus
    scans = [scans_in(corpus / "pages" / name) for name in LATIN_SETS]
    chosen = [scan for own in scans[:-1] for scan in (own[0], own[-1])] + scans[-1][:1]
    binarisation(corpus / "binarisation")
    skew(chosen)
    changed_pages(chosen)


def binarisation(folder: Path) -> None:
    pairs = [
        (grey(truth.with_name(truth.name.replace(".gt", ""))), np.asarray(grey(truth)) < 128)
        for truth in sorted(folder.glob("*.gt.png"))
    ]
    print_header("Binarisation", "Mean F-measure")
    for method in BINARISERS:
        found = ((binarise(np.asarray(page), method), truth) for page, truth in pairs)
        print_row(method, np.mean([200 * (a & b).sum() / (a.sum() + b.sum()) for a, b in found]))


def skew(scans: list[Path]) -> None:
    """A real page's own skew is unknown, so what is measured is the change."""
    print()
    print_header("Skew", "Mean error, degrees", "Worst")
    for method in SKEW_ESTIMATES:
        random, errors = np.random.default_rng(0), []
        for page in map(grey, scans):
            own = estimate_skew(np.asarray(page), method)
            for degrees in random.uniform(-15, 15, 2):
                errors.append(
                    abs(estimate_skew(np.asarray(turned(page, degrees)), method) - own - degrees)
                )
        print_row(method, f"{np.mean(errors):.3f}", f"{max(errors):.3f}")


def changed_pages(scans: list[Path]) -> None:
    print()
    print_header("Pages", "CER", "Worst rise on one page")
    original: list[Accuracy] = []
    for name, change in CHANGES.items():
        texts = (
            recognise(Scan(np.asarray(change(grey(scan)))), Recognition()).page.text
            for scan in scans
        )
        scores = [
            Accuracy.of(scan.with_suffix(".gt.txt").read_text(), text)
            for scan, text in zip(scans, texts, strict=True)
        ]
        original = original or scores
        rises = [
            100 * (a.character_error_rate - b.character_error_rate)
            for a, b in zip(scores, original, strict=True)
        ]
        worst = f"{max(rises):.2f} ({scans[np.argmax(rises)].stem})" if any(rises) else ""
        print_row(name, 100 * sum(scores, Accuracy()).character_error_rate, worst)


def grey(path: Path) -> Image.Image:
    return Image.open(path).convert("L")


if __name__ == "__main__":
    main()
