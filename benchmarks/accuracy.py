"""Character error rates of `patrec run` with default settings, beside Tesseract's."""

import tempfile
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks.harness import (
    LATIN_SETS,
    PATREC,
    arguments,
    error_rate,
    print_header,
    print_row,
    run,
    scans_in,
    tesseract,
)
from patrec_dask.store.published import Published
from patrec_dask.workbench.accuracy import comparable

BANDS = 0, 0.5, 0.7, 0.85, 0.95, 0.99, 1.001


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--no-peer", action="store_true", help="leave Tesseract out")
    options = parser.parse_args()
    words: list[tuple[float, bool]] = []
    print_header("Set", "Tesseract", "patrec read", "patrec run")
    for name, language in LATIN_SETS.items():
        pages = options.corpus / "pages" / name
        with tempfile.TemporaryDirectory() as folder:
            work, scans = Path(folder), scans_in(pages)
            peer: float | str = ""
            if not options.no_peer:
                tesseract(scans, language, work / "peer")
                peer = error_rate(pages, work / "peer", options.scorer)
            (work / "read").mkdir()
            for scan, text in zip(scans, run(*PATREC, "read", *scans).split("\f"), strict=True):
                (work / "read" / f"{scan.name}.txt").write_text(text)
            run(*PATREC, "run", pages, "--out", work / "out")
            ours = (
                error_rate(pages, work / texts, options.scorer) for texts in ("read", "out/txt")
            )
            print_row(name, peer, *ours)
            words += rated_words(Published(work / "out"), pages)

    print()
    print_header("Confidence", "Words", "Mean given", "Share right")
    given, is_right = np.array(words).T
    for band in range(1, len(BANDS)):
        own = np.digitize(given, BANDS) == band
        print_row(
            f"{BANDS[band - 1]} to {min(BANDS[band], 1)}",
            own.sum(),
            given[own].mean(),
            is_right[own].mean(),
        )


def rated_words(published: Published, truth: Path) -> list[tuple[float, bool]]:
    """Each word's confidence, and whether it is right. Words broken by a hyphen are left out."""
    rated = []
    for entry, page, _, _ in published.pages():
        text = (truth / f"{entry.file.split('.')[0]}.gt.txt").read_text()
        wanted = [comparable(word).strip("\"',.;:!?") for word in comparable(text).split()]
        read = [comparable(word.text).strip("\"',.;:!?") for word in page.words]
        is_right = np.zeros(len(read), bool)
        for block in Levenshtein.editops(read, wanted).as_matching_blocks():
            is_right[block.a : block.a + block.size] = True
        rated += [
            (word.confidence, right)
            for word, own, before, right in zip(
                page.words, read, ["", *read], is_right, strict=False
            )
            if own.strip("-") and not own.endswith("-") and not before.endswith("-")
        ]
    return rated


if __name__ == "__main__":
    main()
