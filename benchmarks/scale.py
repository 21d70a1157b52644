"""Time a page and memory, on an archive and on one ten times its size."""

import json
import shutil
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness import (
    PATREC,
    arguments,
    cost_of,
    peak_memory,
    print_header,
    print_row,
    scans_in,
)

ROLES = {"driver": "patrec_dask run", "worker": "forkserver", "its child": "runtime.isolation"}


def copies(corpus: Path, count: int, folder: Path) -> Path:
    """An archive of so many pages of books-en and fraktur."""
    scans = [own for name in ("books-en", "fraktur") for own in scans_in(corpus / "pages" / name)]
    (archive := folder / "archive").mkdir()
    for number, scan in enumerate(islice(cycle(scans), count)):
        shutil.copy(scan, archive / f"{number}{scan.suffix}")
    return archive


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[2000, 20_000])
    options = parser.parse_args()
    print_header(
        "Pages",
        "Wall s",
        "CPU ms a page",
        *(f"{role}, MB" for role in ROLES),
        "OUT, kB a page",
        "Stages, s",
    )
    for count in options.pages:
        with tempfile.TemporaryDirectory() as folder:
            archive = copies(options.corpus, count, Path(folder))
            with peak_memory() as peaks:
                cost = cost_of(*PATREC, "run", archive, "--out", out := Path(folder, "out"))
            most = (
                max(size for (_, command), size in peaks.items() if sign in command) // 10**6
                for sign in ROLES.values()
            )
            size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
            stages = json.loads((out / "summary.json").read_text())["seconds"]
            print_row(
                count,
                round(cost.wall),
                1000 * cost.cpu / count,
                *most,
                size // count // 1000,
                stages,
            )


if __name__ == "__main__":
    main()
