"""Page groups, kinds and duplicates, on every page of the corpus under random names."""

import csv
import json
import shutil
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import cv2
from PIL import Image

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
from benchmarks.rescans import filling, rescanned
from patrec_dask.recognise.files import opened, read_page
from patrec_dask.recognise.portrait import portray
from patrec_dask.settings import Recognition

RESCANS, FILLINGS, NAMED = 60, 12, 3


def pages_of(out: Path) -> list[dict[str, str]]:
    with (out / "pages.csv").open() as table:
        return list(csv.DictReader(table))


def portraying_seconds(scans: list[Path]) -> float:
    cv2.setNumThreads(1)
    total = 0.0
    for scan in scans:
        with opened(scan) as document:
            read = read_page(document, 1, Recognition())
        started = time.process_time()
        portray(read)
        total += time.process_time() - started
    return total


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", type=Path, help="a new folder, to keep the pages and reports in")
    options = parser.parse_args()
    random, scans = Random(options.seed), all_scans(options.corpus)
    sources = {f"{random.getrandbits(48):012x}{scan.suffix}": scan for scan in scans}
    print_header("Measure", "Result")
    with tempfile.TemporaryDirectory() as temporary, shared_prefect() as environment:
        work = options.work or Path(temporary)
        (archive := work / "archive").mkdir(parents=True)
        for name, scan in sources.items():
            shutil.copy(scan, archive / name)
        command = *PATREC, "run", archive, "--out", (out := work / "out"), "--page-groups", 20
        cost = cost_of(*command, "--workers", 1, **environment)
        # With one worker, a stage's time on the clock is at least its CPU time.
        sorting = json.loads((out / "summary.json").read_text())["seconds"][
            "sort"
        ] + portraying_seconds(scans)
        print_row("CPU added to the run, %", 100 * sorting / (cost.cpu - sorting))

        groups, sets = defaultdict(Counter[str]), defaultdict(list)
        for row in pages_of(out):
            groups[row["group"]][sources[row["file"]].parent.name] += 1
            sets[sources[row["file"]].parent.name].append(row["file"])
        print_row(
            f"Purity of {len(groups)} groups, %",
            100 * sum(max(own.values()) for own in groups.values()) / len(scans),
        )

        named = {
            file: name
            for name, own in sets.items()
            for file in random.sample(own, min(NAMED, len(own)))
        }
        (work / "kinds.csv").write_text(
            "file,kind\n" + "".join(f"{file},{name}\n" for file, name in named.items())
        )
        run(*PATREC, "labels", "import", out, work / "kinds.csv")
        run(*PATREC, "sort", out, **environment)
        rest = [row for row in pages_of(out) if row["file"] not in named]
        right = sum(row["kind"] == sources[row["file"]].parent.name for row in rest)
        print_row(f"Kinds right, of the other {len(rest)} pages, %", 100 * right / len(rest))
        print_row("Of those, unsure", sum(row["kind"] == "unsure" for row in rest))

        originals = {f"again-{name}.jpg": name for name in random.sample(sorted(sources), RESCANS)}
        for again, name in originals.items():
            rescanned(Image.open(archive / name), random).save(archive / again, quality=90)
        for number in range(FILLINGS):
            rescanned(filling(number), random).save(archive / f"form-{number}.jpg", quality=90)
        run(*command, **environment)
        pairs = [(row["file"], row["duplicate_of"]) for row in pages_of(out) if row["duplicate_of"]]
        true = sum(originals.get(a) == b or originals.get(b) == a for a, b in pairs)
        print_row(f"Rescans found, of {RESCANS}", true)
        print_row(f"False pairs, with {FILLINGS} fillings of one form there too", len(pairs) - true)


if __name__ == "__main__":
    main()
