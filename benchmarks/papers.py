"""Each paper's experiment, with its figure beside ours. Every row is one `patrec evaluate`.

Settings were chosen on training rows alone. A set with no split of its own gets the mean of five
seeded ones.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import lectures
from benchmarks.harness import PATREC, print_header, print_row, run
from patrec_dask.learn.clustering.estimators import Means

Row = tuple[str, float | str, float | str]  # the experiment, the paper's figure, ours
LETTER_SIZES = {"A": 116, "B": 99, "C": 96, "D": 100, "E": 113, "F": 6}


def evaluate(data: list[object], options: str = "") -> list[float]:
    """The accuracy of each result, in percent."""
    found: dict[str, Any] = json.loads(run(*PATREC, "evaluate", *data, *options.split(), "--json"))
    return [100 * result["accuracy"] for result in found["results"] + found["clusterings"]]


def garg_gupta(glyphs: Path) -> Iterator[Row]:
    """MNIST. The paper seems to test on a part of the training set; we use the standard split."""
    mnist = glyphs / "mnist"
    data = [mnist / "train-images-idx3-ubyte.gz", "--test", mnist / "t10k-images-idx3-ubyte.gz"]
    logistic, knn, svm = evaluate(data, "--classifier logistic,knn,svm")
    yield "logistic regression", 91.27, logistic
    lda = "--features sobel,contour-directions,zones,extended-loci --reduction lda"
    yield "random forest", 93.74, *evaluate(data, f"--classifier forest {lda}")
    yield "k-NN", 70.97, knn
    yield "SVM", 95.38, svm
    yield "CNN", 99.03, *evaluate(data, "--classifier cnn")


def hoda(glyphs: Path) -> Iterator[Row]:
    """Persian digits, from the slides that follow Vamvakas's. Our network has 256 hidden units."""
    data = [glyphs / "hoda" / "hoda-train.npz", "--test", glyphs / "hoda" / "hoda-test.npz"]
    theirs = {
        "zernike-magnitude": 89.83,
        "zernike-real": 91.67,
        "zernike": 97.13,
        "zernike,loci": 98.45,
    }
    ours = evaluate(data, "--classifier mlp " + " ".join(f"--features {own}" for own in theirs))
    for (features, figure), accuracy in zip(theirs.items(), ours, strict=True):
        yield f"{features}, MLP", figure, accuracy
    yield "our defaults", "", *evaluate(data)


def yadav_godara(glyphs: Path) -> Iterator[Row]:
    """UCI Letter. The paper does not say which 530 rows: ours are the first in its class sizes."""
    whole, taken, rows = glyphs / "letter" / "letter-recognition.data", Counter[str](), []
    for line in whole.read_text().splitlines():
        taken[line[0]] += 1
        rows += [line] * (taken[line[0]] <= LETTER_SIZES.get(line[0], 0))
    with tempfile.TemporaryDirectory() as folder:
        (some := Path(folder, "letters.csv")).write_text("\n".join(rows))
        data: list[object] = [some, "--clusters", 10]
        yield "ten clusters, single link", 23.02, *evaluate(data, "--clustering single")
        single, average = evaluate(
            data, "--clustering single,average --distance weighted-euclidean"
        )
        yield "single link, weighted", 24.72, single
        yield "average link, weighted", "", average
    yield (
        "all the letters: 16,000 against 4,000, our defaults",
        "",
        *evaluate([whole, "--first", 16_000]),
    )


def naeimizaghiani(glyphs: Path) -> Iterator[Row]:
    """60% trained on. Our plates are Chinese, and our fonts and shapes are others than theirs."""
    sets = {
        "plates": ("plates/plates.zip", 32.7, 84.2, 56.5, 88.1, 99.8),
        "fonts": ("chars74k/chars74k-fonts.zip", 35.2, 75.1, 69.5, 84.5, ""),
        "Kimia-216": ("silhouettes/kimia216.zip", 62.5, 88.3, 90.8, 92.5, 88.6),
    }
    selecting = "--selection gain-ratio --selected 27"
    plain = "--classifier mlp --size box --slant none"
    for name, (path, *theirs) in sets.items():
        data: list[object] = [glyphs / path, "--train-share", 0.6]
        ours = [
            *evaluate(
                data,
                f"{plain} --features glcm --features edms --features glcm-edms --scaling z-score",
            ),
            *evaluate(
                data,
                f"{plain} --features glcm-edms --scaling z-score {selecting}",
            ),
            *evaluate(data, f"{plain} --features robinson"),
        ]
        methods = "GLCM", "EDMS", "both", "gain ratio 27", "Robinson"
        for method, figure, accuracy in zip(methods, theirs, ours, strict=True):
            yield f"{name}: {method}, MLP", figure, accuracy
        yield f"{name}: our defaults", "", *evaluate(data)


def vamvakas(glyphs: Path) -> Iterator[Row]:
    """The paper has 46 classes written on forms; ours are 24, drawn on a screen by others."""
    data = [glyphs / "greek" / "greek-train.zip", "--test", glyphs / "greek" / "greek-test.zip"]
    theirs = {
        "zones": (25, 85.36, 88.48),
        "mass-profiles": (40, 78.46, 87.75),
        "vamvakas-65": (65, 84.55, 91.61),
        "kavallieratou": (280, 81.20, 88.62),
        "vamvakas-325": ("325, LDA to 23", "", 92.05),
    }
    for features, (size, *figures) in theirs.items():
        # LDA leaves one dimension fewer than there are classes, so their 40 are our 23.
        reduction = "lda --dimensions 40" if features == "vamvakas-325" else "none"
        options = f"--features {features} --reduction {reduction} --classifier minimum-distance,svm"
        for method, figure, ours in zip(
            ("minimum distance", "SVM"), figures, evaluate(data, options), strict=True
        ):
            yield f"{features} ({size}), {method}", figure, ours
    yield "our defaults", "", *evaluate(data)


def shaker(_: Path) -> Iterator[Row]:
    """The worked examples of the lectures."""
    for name, printed, (points, start, power) in (
        ("k-means", "(2, 1), (7, 8)", lectures.EUCLIDEAN),
        ("k-means, Manhattan", "(1.5, 4.5), (8.5, 2)", lectures.MANHATTAN),
    ):
        centres = Means(2, power, init=start).fit(points).cluster_centers_
        yield f"{name}: centres", printed, ", ".join(f"({x:g}, {y:g})" for x, y in centres)
    no, yes = np.round(lectures.naive_bayes(), 3)
    yield "naive Bayes: buys, does not", "0.028, 0.007", f"{yes}, {no}"
    yield "ID3: first split", "", lectures.id3_rules()[0].split()[1]


PAPERS: dict[str, Callable[[Path], Iterator[Row]]] = {
    paper.__name__: paper
    for paper in (shaker, yadav_godara, vamvakas, naeimizaghiani, hoda, garg_gupta)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds glyphs/")
    parser.add_argument("--papers", nargs="+", choices=PAPERS, default=[*PAPERS])
    options = parser.parse_args()
    for name in options.papers:
        print(f"\n{name}: {PAPERS[name].__doc__}\n")
        print_header("Experiment", "The paper", "Ours")
        for row in PAPERS[name](options.corpus / "glyphs"):
            print_row(*row)


if __name__ == "__main__":
    main()
