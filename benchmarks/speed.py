"""CPU time of `patrec run` beside Tesseract: the start-up, and each further page.

Each runs on a few pages and on all; the difference is what the further pages cost. Every process
is counted: the Prefect server, the Dask workers and their children.
"""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import (
    LATIN_SETS,
    PATREC,
    arguments,
    cost_of,
    print_header,
    print_row,
    scans_in,
    tesseract,
)

FEW = 2  # pages: one for each worker, so that both have started


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=["books-en"], choices=LATIN_SETS)
    parser.add_argument("--repeats", type=int, default=3, help="of which the least time counts")
    parser.add_argument("--export", default="txt")
    options = parser.parse_args()
    sets = {name: scans_in(options.corpus / "pages" / name) for name in options.sets}
    scans = [scan for own in sets.values() for scan in own]

    def ours(chosen: list[Path], work: Path) -> float:
        (work / "archive").mkdir()
        for scan in chosen:
            shutil.copy(scan, work / "archive")
        command = "run", work / "archive", "--out", work / "out", "--export", options.export
        return cost_of(*PATREC, *command, "--workers", FEW).cpu

    def theirs(chosen: list[Path], work: Path) -> float:
        parts = {name: [scan for scan in own if scan in chosen] for name, own in sets.items()}
        return sum(
            tesseract(own, LATIN_SETS[name], work / name).cpu for name, own in parts.items() if own
        )

    def costs(program: Callable[[list[Path], Path], float], repeats: int) -> tuple[float, float]:
        def once(chosen: list[Path]) -> float:
            with tempfile.TemporaryDirectory() as work:
                return program(chosen, Path(work))

        rounds = [(once(scans[:FEW]), once(scans)) for _ in range(repeats)]
        few, whole = map(min, zip(*rounds, strict=True))
        further = (whole - few) / (len(scans) - FEW)
        return few - FEW * further, further

    print(f"{len(scans)} pages of {', '.join(sets)}, on {os.cpu_count()} cores\n")
    print_header("Program", "Start-up, CPU s", "Each further page, CPU ms")
    results = {"Tesseract": costs(theirs, 1), "patrec run": costs(ours, options.repeats)}
    for name, (start, further) in results.items():
        print_row(name, f"{start:.1f}", round(1000 * further))
    ratio = results["Tesseract"][1] / results["patrec run"][1]
    print(f"\nA further page costs Tesseract {ratio:.1f} times as much.")


if __name__ == "__main__":
    main()
