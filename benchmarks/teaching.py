"""What teaching gains. The labeller is simulated: a script names clusters from the truth."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks import scripts
from benchmarks.harness import (
    PATREC,
    arguments,
    cost_of,
    error_rate,
    print_header,
    print_row,
    run,
    scans_in,
    shared_prefect,
)
from patrec_dask.store.published import Published
from patrec_dask.teaching.naming import Classroom

CLUSTERS = 400
STEPS = 50, 100, 150, 250, CLUSTERS
PARTS = "curve", "fraktur", "scripts", "mixed", "transcribed", "handwriting"


class Bench:
    def __init__(
        self,
        pages: Path,
        work: Path,
        labeller: Path,
        scorer: Path | None,
        tunes: bool,
        environment: dict[str, str],
    ) -> None:
        self.pages, self.work, self.labeller, self.scorer = pages, work, labeller, scorer
        self.tunes, self.environment = tunes, environment

    def read(self, archive: Path) -> Path:
        out = self.work / f"{archive.name}-out"
        run(*PATREC, "run", archive, "--out", out, "--clusters", CLUSTERS, **self.environment)
        return out

    def cer(self, truth: Path, out: Path) -> float:
        return error_rate(truth, out / "txt", self.scorer)

    def simulated_names(self, out: Path, truth: Path) -> list[str]:
        """Rows of `cluster,label`, in the order that the application would show them."""
        rows = run(
            sys.executable, self.labeller, truth, stdin=run(*PATREC, "glyphs", out)
        ).splitlines()[1:]
        order = Classroom(Published(out).generation).order_of_gain
        return sorted(rows, key=lambda row: order.index(int(row.split(",")[0])))

    def teach(self, archive: Path, out: Path, rows: list[str]) -> None:
        (self.work / "names.csv").write_text("\n".join(["cluster,label", *rows]))
        run(*PATREC, "labels", "import", out, self.work / "names.csv")
        self.read(archive)

    def tuned(self, truth: Path, out: Path) -> str:
        if not self.tunes:
            return ""
        cost = cost_of(*PATREC, "tune", out, **self.environment)
        return f"{self.cer(truth, out):.2f} ({cost.cpu / 60:.1f} CPU min)"

    def curve(self) -> None:
        out = self.read(archive := self.pages / "greek")
        rates, rows = [self.cer(archive, out)], self.simulated_names(out, archive)
        for count in STEPS:
            self.teach(archive, out, rows[:count])
            rates.append(self.cer(archive, out))
            print_row(
                f"greek, {count} named",
                rates[0],
                rates[-1],
                self.tuned(archive, out) if count == CLUSTERS else "",
            )
        plot(
            [0, *STEPS],
            rates,
            Path(__file__).parent.parent / "docs" / "pictures" / "teaching-curve.png",
        )

    def fraktur(self) -> None:
        self.name_all("fraktur", self.pages / "fraktur", self.pages / "fraktur", tune=True)

    def scripts(self) -> None:
        for script in scripts.ALPHABETS:
            archive = scripts.render(script, self.work / script, pages=12, seed=7)
            self.name_all(f"{script}, rendered", archive, archive / "seen")

    def name_all(self, title: str, archive: Path, seen: Path, tune: bool = False) -> None:
        before = self.cer(archive, out := self.read(archive))
        self.teach(archive, out, self.simulated_names(out, seen))
        print_row(title, before, self.cer(archive, out), self.tuned(archive, out) if tune else "")

    def mixed(self) -> None:
        sets, archive = (
            [self.pages / name for name in ("greek", "fraktur", "books-en")],
            self.work / "mixed",
        )
        for own in sets:
            shutil.copytree(own, archive / own.name)
        out = self.read(archive)
        before = [self.cer(own, out) for own in sets]
        self.teach(archive, out, self.simulated_names(out, sets[0]))
        for own, rate in zip(sets, before, strict=True):
            print_row(
                f"{own.name} in a mixed archive, only Greek named", rate, self.cer(own, out), ""
            )

    def transcribed(self, name: str = "greek", typed: int = 5, tune: bool = False) -> None:
        archive = shutil.copytree(self.pages / name, self.work / f"{name}-typed")
        given, others = archive / "given", archive / "others"
        for number, scan in enumerate(scans_in(archive)):
            (folder := given if number < typed else others).mkdir(exist_ok=True)
            shutil.copy(scan.with_suffix(".gt.txt"), folder)
        before = self.cer(others, out := self.read(archive))
        run(*PATREC, "labels", "import", out, given)
        self.read(archive)
        title = f"{name}, {typed} pages transcribed, on the others"
        print_row(title, before, self.cer(others, out), self.tuned(others, out) if tune else "")

    def handwriting(self) -> None:
        self.transcribed("handwriting", 4, tune=True)


def plot(named: list[int], rates: list[float], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(named, rates, "o-", color="#1f5c73")
    axes.set(
        xlabel="Clusters named, in the application's order",
        ylabel="CER, %",
        yscale="log",
        title="Greek, with a simulated labeller",
    )
    axes.set_yticks([1, 2, 5, 10, 20, 50, 100], ["1", "2", "5", "10", "20", "50", "100"])
    axes.spines[["top", "right"]].set_visible(False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "labeller", type=Path, help="turns `patrec glyphs` and TRUTH into cluster,label"
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--tune", action="store_true", help="tune the reader too; needs the train extra"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work, shared_prefect() as environment:
        bench = Bench(
            options.corpus / "pages",
            Path(work),
            options.labeller,
            options.scorer,
            options.tune,
            environment,
        )
        print_header("Archive", "CER untaught", "Taught", "Reader tuned")
        for part in options.parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
