"""What later nights cost on a large archive, and how quickly a large store is searched."""

import json
import shutil
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness import PATREC, arguments, cost_of, print_header, print_row, scans_in
from patrec_dask.search import index
from patrec_dask.store.out import Out
from patrec_dask.store.published import Published

ADDED = 20


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--searched", type=int, default=100_000, help="pages in the search index")
    options = parser.parse_args()
    scans = cycle(
        scans_in(options.corpus / "pages" / "books-en")
        + scans_in(options.corpus / "pages" / "fraktur")
    )
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)

        def night(title: str, name: str, new_pages: int, *more: str) -> None:
            archive, out = work / name, work / f"{name}-out"
            archive.mkdir(exist_ok=True)
            for number, scan in enumerate(islice(scans, new_pages), len(list(archive.iterdir()))):
                shutil.copy(scan, archive / f"{number}{scan.suffix}")
            before = written(out)
            cost = cost_of(*PATREC, "run", archive, "--out", out, *more)
            pages = json.loads((out / "summary.json").read_text())["pages"]
            rewritten = sum(time != before.get(path, time) for path, time in written(out).items())
            print_row(
                title,
                f"{cost.cpu:.1f}",
                f"{cost.wall:.1f}",
                pages["found"] - pages["reused"],
                rewritten,
            )

        print_header("Run", "CPU s", "Wall s", "Pages read", "Results rewritten")
        night("Start-up: two pages", "small", 2)
        night(f"First, of {options.pages:,} pages", "large", options.pages)
        night("Nothing new", "large", 0)
        night(f"{ADDED} pages added", "large", ADDED)
        night("Four more formats", "large", 0, "--export", "txt,alto,hocr,page,pdf")
        out = work / "large-out"
        size = sum(
            path.stat().st_size for path in (out / "store.zarr").rglob("*") if path.is_file()
        )
        glyphs = json.loads((out / "summary.json").read_text())["glyphs"]
        print(f"\nThe store holds {size / glyphs:.0f} bytes a glyph.\n")
        searches(out, options.searched)


def written(out: Path) -> dict[Path, int]:
    paths = (path for name in ("txt", "store.zarr") for path in (out / name).rglob("*"))
    return {path: path.stat().st_mtime_ns for path in paths if path.is_file()}


def searches(out: Path, pages: int) -> None:
    """The index is filled up with copies of the pages that were read."""
    published = Published(out)
    texts = cycle([published.results.text(page) for page in published.catalogue.pages])
    with index.opened(Out(out)) as database, database:
        for number in range(pages - len(published.catalogue.pages)):
            index.add_page(database, "copies", f"copy-{number}.tif", 1, next(texts))
    print_header(f"Search of {pages:,} pages", "Whole command, s")
    for query in ("enchanter", "the", "king of the", "und die"):
        print_row(f"`{query}`", cost_of(*PATREC, "search", out, query).wall)


if __name__ == "__main__":
    main()
