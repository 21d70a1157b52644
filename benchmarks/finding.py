"""`patrec find`: stamps pressed on real pages, and words by their picture."""

import csv
import io
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np
import regex
from PIL import Image, ImageOps

from benchmarks import stamps
from benchmarks.harness import (
    PATREC,
    all_scans,
    arguments,
    cost_of,
    print_header,
    print_row,
    run,
    shared_prefect,
)
from patrec_dask.page import BOX
from patrec_dask.settings import Search
from patrec_dask.stages.find import find
from patrec_dask.store.published import Published

PAGES, QUERIES = 200, 60
MARKS = {  # each with another of the same make
    "round stamp": (stamps.round_stamp, ("STATE LIBRARY OF MAINE * ", "1742")),
    "oblong stamp": (stamps.oblong_stamp, ("RETURNED", "30 OCT 1955")),
    "signature": (stamps.signature, (1,)),
}


def stamp_pages(corpus: Path, archive: Path, seed: int) -> dict[str, dict[str, stamps.Box]]:
    """Each mark is on a fifth of the pages, and its look-alike on a tenth.

    The corpus has fewer pages than are wanted, so the rest are mirror images.
    """
    random, scans, truth = Random(seed), all_scans(corpus), defaultdict(dict)
    random.shuffle(scans)
    archive.mkdir()
    for number in range(PAGES):
        page, name = Image.open(scans[number % len(scans)]).convert("L"), f"{number}.jpg"
        page = ImageOps.mirror(page) if number >= len(scans) else page
        for turn, (mark, (draw, other)) in enumerate(MARKS.items()):
            if number % 5 == turn:
                truth[mark][name] = stamps.press(page, draw(), random)
            elif number % 10 == 3 + turn % 2 + 5 * (turn == 2):
                stamps.press(page, draw(*other), random, hidden=False)
        page.save(archive / name, quality=85)
    return truth


def marks(corpus: Path, work: Path, seed: int, environment: dict[str, str]) -> None:
    truth = stamp_pages(corpus, work / "stamped", seed)
    run(*PATREC, "run", work / "stamped", "--out", work / "out", **environment)
    print_header("Sought", "Recall", "Precision", "CPU s a page, start-up included")
    for mark, (draw, _) in MARKS.items():
        stamps.on_paper(draw()).save(work / "example.png")
        cost = cost_of(
            *PATREC,
            "find",
            work / "out",
            "--image",
            work / "example.png",
            "--report",
            work / f"{mark}.html",
        )
        hits = [
            (row["file"], *(int(row[edge]) for edge in BOX))
            for row in csv.DictReader(io.StringIO(cost.output))
        ]
        right = {
            f
            for f, x, y, w, h in hits
            if f in truth[mark] and stamps.overlap((x, y, x + w, y + h), truth[mark][f]) > 0.5
        }
        print_row(
            mark, len(right) / len(truth[mark]), len(right) / max(len(hits), 1), cost.cpu / PAGES
        )


def words(folder: Path, work: Path, seed: int, environment: dict[str, str]) -> None:
    """A copy of OUT that was taught the transcriptions says where each word is."""
    untaught, taught, transcriptions = (
        work / f"{folder.name}-{n}" for n in ("out", "taught", "gt")
    )
    run(*PATREC, "run", folder, "--out", untaught, **environment)
    shutil.copytree(untaught, taught)
    shutil.copytree(
        folder,
        transcriptions,
        ignore=lambda _, names: [n for n in names if not n.endswith(".gt.txt")],
    )
    run(*PATREC, "labels", "import", taught, transcriptions)
    run(*PATREC, "apply", taught, **environment)
    places = defaultdict(list)
    for entry, page, _, _ in Published(taught).pages():
        for text, (x, y, width, height), *_ in page.words:
            # The Greek transcriptions mix the Greek o and the Latin.
            bare = regex.sub(r"^\W+|\W+$", "", text).replace("ſ", "s").replace("ο", "o")
            places[bare].append((entry.file, (x, y, x + width, y + height)))
    random, precisions = Random(seed), []
    usable = sorted(
        word for word, own in places.items() if len(word) >= 5 and word.isalpha() and len(own) >= 3
    )
    for word in random.sample(usable, min(QUERIES, len(usable))):
        file, box = asked = random.choice(places[word])
        Image.open(folder / file).convert("L").crop(tuple(np.add(box, (-5, -5, 5, 5)))).save(
            work / "word.png"
        )
        found = []
        for _, (name, _, (x, y, w, h)), _ in find(
            str(untaught), [work / "word.png"], [], Search()
        ).hits:
            same = [
                own
                for own in places[word]
                if own[0] == name and stamps.overlap(own[1], (x, y, x + w, y + h)) > 0.5
            ]
            found += [bool(same)] * (asked not in same)  # finding the example itself earns nothing
        ranks = np.flatnonzero(found) + 1
        precisions.append((np.arange(1, len(ranks) + 1) / ranks).sum() / (len(places[word]) - 1))
    print_row(folder.name, len(precisions), float(np.mean(precisions)))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, help="a new folder, to keep the pages and reports in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, shared_prefect() as environment:
        (work := options.work or Path(temporary)).mkdir(exist_ok=True)
        marks(options.corpus, work, options.seed, environment)
        print()
        print_header("Set", "Words sought", "Mean average precision")
        for name in ("fraktur", "greek"):
            words(options.corpus / "pages" / name, work, options.seed, environment)


if __name__ == "__main__":
    main()
