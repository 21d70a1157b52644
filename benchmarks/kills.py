"""Kill a worker, the scheduler or the whole run at seeded moments; nothing may be lost."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, product
from pathlib import Path
from random import Random

import psutil

from benchmarks.harness import PATREC, print_header, print_row, run, shared_prefect, workers_of
from patrec_dask.export.tables import glyph_rows
from patrec_dask.store.published import Published

FORMATS = "txt,alto,hocr,page,pdf"
VICTIMS = "run", "worker", "scheduler"
# What appears in OUT as each stage gets under way, and the longest wait after that, in seconds.
MOMENTS = {
    "plan": ("store.zarr/zarr.json", 1.0),
    "extract": ("store.zarr/shards/*/glyphs", 0.3),
    "cluster": (".patrec/failures.json", 2.5),
    "train": ("store.zarr/generations/1", 0.03),
    "classify": ("store.zarr/generations/1/verdicts/*/glyphs", 0.03),
    "export": ("txt", 0.3),
    "publish": ("pages.csv", 0.05),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--kills", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, shared_prefect() as environment:
        expected = results(finish(options.archive, Path(folder) / "undisturbed", environment))
        trials, random, kills = cycle(product(MOMENTS, VICTIMS)), Random(0), 0
        print_header("Kill", "Victim", "Stage", "Committed shards kept", "Results equal")
        for number, (moment, victim) in enumerate(trials):
            out = Path(folder) / str(number)
            if not disturb(options.archive, out, victim, moment, random, environment):
                continue
            committed = committed_shards(out)
            if victim != "worker":
                finish(options.archive, out, environment)
            is_kept, is_equal = (
                committed.items() <= committed_shards(out).items(),
                results(out) == expected,
            )
            print_row(kills := kills + 1, victim, moment, is_kept, is_equal)
            if not (is_kept and is_equal):
                raise SystemExit("Something was lost or redone.")
            if kills == options.kills:
                return


def disturb(
    archive: Path,
    out: Path,
    victim: str,
    moment: str,
    random: Random,
    environment: Mapping[str, str],
) -> bool:
    """Start a run and kill something at that moment; False if the run was over by then.

    A run that has lost only a worker carries on by itself, and is left to finish.
    """
    with ExitStack() as stack:
        options = ["--workers", "2"]
        if victim == "scheduler":
            scheduler, address = stack.enter_context(own_scheduler())
            options = ["--scheduler", address]
        command = [*PATREC, "run", archive, "--out", out, "--export", FORMATS, *options]
        log = stack.enter_context(tempfile.TemporaryFile("w+"))
        process = psutil.Popen(command, env=os.environ | environment, stdout=log, stderr=log)
        pattern, longest = MOMENTS[moment]
        wait_until(lambda: any(out.glob(pattern)), process)
        time.sleep(random.uniform(0, longest))
        try:
            family = process.children(recursive=True)
            workers = workers_of(process)
            (
                scheduler if victim == "scheduler" else process if victim == "run" else workers[0]
            ).kill()
        except (psutil.NoSuchProcess, IndexError):
            process.wait()
            return False
        status = process.wait(180)
        log.seek(0)
        said = log.read()
        if "Traceback" in said or (victim == "worker" and status) or survivors(family):
            raise SystemExit(f"After killing the {victim} in {moment}, status {status}:\n{said}")
        return True


@contextmanager
def own_scheduler() -> Iterator[tuple[psutil.Popen, str]]:
    script = (
        "from distributed import LocalCluster\n"
        "with LocalCluster(n_workers=1, threads_per_worker=1,\n"
        "                  dashboard_address='127.0.0.1:0') as own:\n"
        "    print(own.scheduler_address, flush=True); input()"
    )
    scheduler = psutil.Popen(
        [sys.executable, "-c", script],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    try:
        yield scheduler, scheduler.stdout.readline().strip()
    finally:
        with suppress(psutil.NoSuchProcess):
            scheduler.kill()
        scheduler.communicate()


def finish(archive: Path, out: Path, environment: Mapping[str, str]) -> Path:
    run(*PATREC, "run", archive, "--out", out, "--export", FORMATS, **environment)
    return out


def wait_until(condition: Callable[[], object], process: psutil.Popen) -> None:
    deadline = time.monotonic() + 300
    while not condition() and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.01)


def survivors(family: list[psutil.Process]) -> list[psutil.Process]:
    def is_alive(process: psutil.Process) -> bool:
        with suppress(psutil.NoSuchProcess):
            return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
        return False

    deadline = time.monotonic() + 15
    while (alive := list(filter(is_alive, family))) and time.monotonic() < deadline:
        time.sleep(0.1)
    return alive


def committed_shards(out: Path) -> dict[str, int]:
    """When each was committed."""
    return {
        path.parent.name: path.stat().st_mtime_ns
        for path in out.glob("store.zarr/shards/*/zarr.json")
    }


def results(out: Path) -> dict[str, object]:
    paths = [
        out / "pages.csv",
        *(path for form in FORMATS.split(",") for path in (out / form).rglob("*")),
    ]
    files = {str(path.relative_to(out)): path.read_bytes() for path in paths if path.is_file()}
    return {**files, "glyphs": [row for page in Published(out).pages() for row in glyph_rows(page)]}


if __name__ == "__main__":
    main()
