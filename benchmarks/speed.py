"""patrec beside Tesseract, OCRmyPDF and a bare Prefect flow, on any folder of scans.

CPU time is that of every process: the Prefect server, the Dask workers and their children.
Start-up is what two pages of one line each cost, and the rest is divided among the real pages.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil
from PIL import Image, ImageDraw, ImageFont

from benchmarks.harness import (
    LATIN_SETS,
    PATREC,
    Cost,
    cost_of,
    print_header,
    print_row,
    scans_in,
    shared_cluster,
    shared_prefect,
    tesseract,
)

ROUNDS = 3  # of our own runs, of which the least time counts
COPIES = 4  # of the archive, to keep two workers busy for long enough
BARE_FLOW = "from prefect import flow; flow(name='bare')(lambda: None)()"


class Race:
    def __init__(self, sets: dict[str, list[Path]], language: str, work: Path) -> None:
        self.sets, self.work = sets, work
        self.languages = {name: LATIN_SETS.get(name, language) for name in sets}
        self.scans = [scan for own in sets.values() for scan in own]
        self.slips = [
            self._slip(text) for text in ("The harbour was closed", "on the first of May")
        ]

    def pages(self) -> None:
        """The sets together as whole commands; and, being short, each on a cluster that is warm."""
        print_header("Each further page, CPU ms", "Pages", "Tesseract", "patrec run", "Ratio")
        starts, theirs = {}, {}
        with self._warm() as cpu_of:
            for name, scans in self.sets.items():
                starts[name], theirs[name] = (
                    tesseract(own, self.languages[name], self._new() / "t").cpu
                    for own in (self.slips, [*self.slips, *scans])
                )
                theirs[name] -= starts[name]
                ours = cpu_of([*self.slips, *scans]) - cpu_of(self.slips)
                compare(name, len(scans), theirs[name], ours)
        start, whole = self._run(self.slips), self._run([*self.slips, *self.scans])
        compare("All together", len(self.scans), sum(theirs.values()), whole.cpu - start.cpu)
        print(
            f"\nStart-up: {min(starts.values()):.1f} CPU s for Tesseract, {start.cpu:.1f} for us."
        )
        stored = sum(p.stat().st_size for p in (self.out / "store.zarr").rglob("*") if p.is_file())
        glyphs = json.loads((self.out / "summary.json").read_text())["glyphs"]
        print(f"The store holds {stored / glyphs:.0f} bytes a glyph.")

    def pdf(self) -> None:
        """Every other page of each set, in one PDF. OCRmyPDF is spared PDF/A and optimising."""
        books = {name: self._bound(scans[::2]) for name, scans in self.sets.items()}
        count, slips = sum(len(scans[::2]) for scans in self.sets.values()), self._bound(self.slips)

        def ocrmypdf(book: Path, name: str) -> float:
            options = (
                "--jobs",
                1,
                "--output-type",
                "pdf",
                "--optimize",
                0,
                "-l",
                self.languages[name],
            )
            return cost_of(
                "ocrmypdf", *options, book, self._new() / "read.pdf", OMP_THREAD_LIMIT="1"
            ).cpu

        theirs = sum(ocrmypdf(book, name) - ocrmypdf(slips, name) for name, book in books.items())
        start, whole = (
            self._run(own, "--export", "txt,pdf") for own in ([slips], [slips, *books.values()])
        )
        print_header("Each further page, CPU ms", "Pages", "OCRmyPDF", "patrec run", "Ratio")
        compare("Searchable PDF", count, theirs, whole.cpu - start.cpu)

    def workers(self) -> None:
        scans, paces = self.scans * COPIES, []
        for count in (1, 2):
            start = self._run(self.slips, "--workers", count, rounds=2)
            whole = self._run([*self.slips, *scans], "--workers", count, rounds=1)
            paces.append(len(scans) / (whole.wall - start.wall))
        print_header("Pages a second", "One worker", "Two", "Ratio")
        print_row(f"{len(scans)} pages", *paces, paces[1] / paces[0])

    def starts(self) -> None:
        print_header("Whole process, s", "Peer", "patrec", "Ratio")
        for name, scans in self.sets.items():
            peer = "tesseract", scans[len(scans) // 2], "-", "-l", self.languages[name]
            theirs = least(lambda: cost_of(*peer, OMP_THREAD_LIMIT="1"), 1).wall  # noqa: B023
            ours = least(lambda: cost_of(*PATREC, "read", peer[1])).wall  # noqa: B023
            print_row(f"One page of {name}, beside Tesseract", theirs, ours, theirs / ours)
        print_row("`patrec --help`", "", least(lambda: cost_of(*PATREC, "--help")).wall, "")
        home = {
            "PREFECT_HOME": str(self._new()),
            "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
        }
        turns = [
            (cost_of(sys.executable, "-c", BARE_FLOW, **home), self._run(self.scans[:1], rounds=1))
            for _ in range(ROUNDS + 1)
        ]
        for field, clock in enumerate(("CPU", "wall")):
            theirs, ours = (min(cost[field] for cost in own) for own in zip(*turns, strict=True))
            print_row(
                f"`patrec run` on one page, beside a bare flow: {clock}",
                theirs,
                ours,
                theirs / ours,
            )

    def _run(self, scans: Sequence[Path], *options: object, rounds: int = ROUNDS) -> Cost:
        archive = self._archive(scans)

        def once() -> Cost:
            self.out = self._new()
            return cost_of(*PATREC, "run", archive, "--out", self.out, *options)

        return least(once, rounds)

    @contextmanager
    def _warm(self) -> Iterator[Callable[[Sequence[Path]], float]]:
        from patrec_dask.flows.process_archive import process_archive
        from patrec_dask.settings import Settings

        def so_far() -> float:
            family = psutil.Process(), *psutil.Process().children(recursive=True)
            return sum(sum(own.cpu_times()[:4]) for own in family)

        def once(archive: Path) -> float:
            before = so_far()
            process_archive(
                str(archive), str(self._new()), Settings(scheduler=client.scheduler.address)
            )
            return so_far() - before

        with shared_prefect(), shared_cluster() as client:
            yield lambda scans: min(map(once, [self._archive(scans)] * ROUNDS))

    def _archive(self, scans: Sequence[Path]) -> Path:
        folder = self._new()
        for number, scan in enumerate(scans):
            shutil.copy(scan, folder / f"{number}{scan.suffix}")
        return folder

    def _slip(self, text: str) -> Path:
        slip, path = Image.new("L", (700, 120), 255), self._new() / "slip.png"
        ImageDraw.Draw(slip).text((40, 40), text, 0, ImageFont.load_default(40))
        slip.save(path, dpi=(300, 300))
        return path

    def _bound(self, scans: Sequence[Path]) -> Path:
        first, *rest = (
            own if own.mode == "1" else own.convert("L") for own in map(Image.open, scans)
        )
        first.save(
            path := self._new() / "book.pdf", save_all=True, append_images=rest, resolution=300
        )
        return path

    def _new(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))


def least(cost: Callable[[], Cost], rounds: int = ROUNDS) -> Cost:
    return min(cost() for _ in range(rounds))


def compare(title: str, pages: int, theirs: float, ours: float) -> None:
    print_row(
        title,
        pages,
        round(1000 * theirs / pages),
        round(1000 * ours / pages),
        f"{theirs / ours:.1f}",
    )


def main() -> None:
    parts = "pages", "pdf", "workers", "starts"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="scans; or folders of them, here or in pages/")
    parser.add_argument(
        "--language", default="eng", help="for Tesseract, on a set that is not ours"
    )
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    options = parser.parse_args()
    top = options.corpus / "pages" if (options.corpus / "pages").is_dir() else options.corpus
    folders = [own for own in (top, *sorted(top.iterdir())) if own.is_dir() and scans_in(own)]
    sets = {own.name: scans_in(own) for own in folders}
    sets = {name: sets[name] for name in LATIN_SETS if name in sets} or sets
    os.environ.update(PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL", OPENBLAS_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as work:
        race = Race(sets, options.language, Path(work))
        for part in options.parts:
            getattr(race, part)()
            print()


if __name__ == "__main__":
    main()
