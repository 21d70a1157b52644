"""The main flow on millions of one-page files, with empty stand-in work on the workers.

What remains is the driver's and the scheduler's: listing, planning, dispatch, the catalogue,
the ledger of exports, sorting the pages and `pages.csv`. Learning, whose sample is bounded, and
the search index are left out.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.harness import print_header, print_row

THREADS = 32  # of the one worker, so that as many tasks are under way as on a small cluster
FILES_A_FOLDER = 1000


def one_night(folder: Path) -> None:
    from distributed import LocalCluster

    from patrec_dask.flows.process_archive import process_archive
    from patrec_dask.flows.server import prefect_server
    from patrec_dask.stages.runtime import connection

    def stand_ins(**options: Any) -> LocalCluster:
        preload = [*options["preload"], "benchmarks.stand_in"]
        ours = {"n_workers": 1, "threads_per_worker": THREADS, "preload": preload}
        return LocalCluster(**options | ours)

    with (
        prefect_server(),
        mock.patch.object(connection, "LocalCluster", stand_ins),
        mock.patch("patrec_dask.stages.publish.update_index"),
    ):
        started = time.monotonic()
        summary = process_archive(str(folder / "archive"), str(folder / "out"))
        seconds, usage = time.monotonic() - started, resource.getrusage(resource.RUSAGE_SELF)
    pages = summary["pages"]
    print_row(
        pages["found"],
        pages["reused"],
        round(seconds),
        round(usage.ru_utime + usage.ru_stime),
        usage.ru_maxrss * 1024 // 10**6,
        summary["seconds"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2_000_000)
    parser.add_argument("--night-in", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.night_in:
        one_night(options.night_in)
        return
    with tempfile.TemporaryDirectory() as folder:
        print_header("Pages", "Reused", "Wall s", "Driver's CPU s", "Driver's MB", "Stages, s")
        # The second night finds the texts that real work would have left on the first.
        for place, suffix in (("archive", "tif"), ("out/txt", "tif.txt")):
            for number in range(options.pages):
                box = f"{folder}/{place}/series-a/box-{number // FILES_A_FOLDER}"
                if number % FILES_A_FOLDER == 0:
                    os.makedirs(box)
                os.mknod(f"{box}/scan-{number:07}.{suffix}")
            subprocess.run([sys.executable, "-m", __spec__.name, "--night-in", folder], check=True)


if __name__ == "__main__":
    main()
