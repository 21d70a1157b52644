"""What the benchmarks share: the corpus, running commands, and counting their CPU time."""

import argparse
import ctypes
import os
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from patrec_dask.archive.listing import SCAN_SUFFIXES
from patrec_dask.workbench.accuracy import Accuracy

PATREC = sys.executable, "-m", "patrec_dask"
# Tesseract is told each set's language; patrec is told nothing.
LATIN_SETS = {
    "books-en": "eng",
    "typescript-en": "eng",
    "typescript-fr": "fra",
    "antiqua": "fra+spa",
    "fraktur": "Fraktur",
    "latin": "lat",
    "magazine-en": "eng",
    "newspaper": "Fraktur",
}
_PR_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    cpu: float
    wall: float
    output: str


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path, help="holds pages/SET/, each scan with NAME.gt.txt")
    parser.add_argument("--scorer", type=Path, help="a script that prints `CER n%%` for TRUTH TEXT")
    return parser


def scans_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in SCAN_SUFFIXES)


def all_scans(corpus: Path) -> list[Path]:
    sets = sorted(path for path in (corpus / "pages").iterdir() if path.is_dir())
    return [scan for folder in sets for scan in scans_in(folder)]


def run(*command: object, stdin: str | None = None, **environment: str) -> str:
    result = subprocess.run(
        list(map(str, command)),
        input=stdin,
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    if result.returncode not in (0, 3):
        raise SystemExit(f"{command} failed:\n{result.stderr[-3000:]}")
    return result.stdout


def cost_of(*command: object, **environment: str) -> Cost:
    """CPU seconds of every process that the command starts, even those that outlive it."""
    adopt_orphans()
    ours = set(psutil.Process().children())
    before, started = _children_cpu(), time.monotonic()
    output = run(*command, **environment)
    wall = time.monotonic() - started
    for orphan in set(psutil.Process().children()) - ours:
        orphan.wait()
    return Cost(_children_cpu() - before, wall, output)


def workers_of(driver: psutil.Process) -> list[psutil.Process]:
    """They are forked from a server, which is the driver's child."""
    servers = (own for own in driver.children() if "forkserver" in " ".join(own.cmdline()))
    return [worker for server in servers for worker in server.children()]


@contextmanager
def peak_memory() -> Iterator[dict[tuple[int, str], int]]:
    """The most bytes that each process below this one holds meanwhile, by its id and command."""
    peaks: dict[tuple[int, str], int] = {}
    is_over = threading.Event()

    def watch() -> None:
        while not is_over.wait(0.5):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    key = process.pid, " ".join(process.cmdline())
                    peaks[key] = max(peaks.get(key, 0), process.memory_info().rss)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        is_over.set()
        watcher.join()


def adopt_orphans() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)


@contextmanager
def shared_prefect() -> Iterator[dict[str, str]]:
    """One server for all the runs, which spares each its start."""
    from prefect.settings import get_current_settings

    from patrec_dask.flows.server import prefect_server

    with prefect_server():
        api = get_current_settings().api
        password = api.auth_string.get_secret_value() if api.auth_string else ""
        yield {"PREFECT_API_URL": api.url or "", "PREFECT_API_AUTH_STRING": password}


@contextmanager
def shared_cluster(workers: int | None = None) -> Iterator[Any]:
    """A local cluster, with its keys set so that runs in this process can join it."""
    import dask

    from patrec_dask.settings import Settings
    from patrec_dask.stages.runtime.connection import connect

    with connect(Settings(workers=workers)) as client:
        keys = client.security
        own = {
            "ca-file": keys.tls_ca_file,
            "client.cert": keys.tls_client_cert,
            "client.key": keys.tls_client_key,
        }
        with dask.config.set({f"distributed.comm.tls.{name}": key for name, key in own.items()}):
            yield client


def tesseract(scans: Sequence[Path], language: str, folder: Path) -> Cost:
    """One process and one thread for the whole list. Leaves a text file for each scan."""
    folder.mkdir(parents=True)
    (folder / "list").write_text("".join(f"{scan}\n" for scan in scans))
    cost = cost_of(
        "tesseract", folder / "list", folder / "all", "-l", language, OMP_THREAD_LIMIT="1"
    )
    for scan, text in zip(scans, (folder / "all.txt").read_text().split("\f"), strict=False):
        (folder / f"{scan.name}.txt").write_text(text)
    return cost


def error_rate(truth: Path, texts: Path, scorer: Path | None) -> float:
    """CER in percent, by the given script or else as `patrec score` counts it."""
    if scorer:
        return float(run(sys.executable, scorer, truth, texts).split()[1].rstrip("%"))
    read = {path.name.split(".")[0]: path.read_text() for path in texts.rglob("*.txt")}
    pairs = (
        (path.read_text(), read.get(path.name.split(".")[0], "")) for path in truth.glob("*.gt.txt")
    )
    return 100 * sum((Accuracy.of(*pair) for pair in pairs), Accuracy()).character_error_rate


def print_row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
