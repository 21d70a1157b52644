"""Commands run for real, in this process, on one Prefect server and one cluster that all share."""

import contextlib
import csv
import io
import json
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from hypothesis import settings
from PIL import ImageFont

import patrec_dask.cli
from benchmarks.harness import shared_cluster, shared_prefect
from tests.pages import ROOT, SAMPLE

os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
os.environ.update(AWS_EC2_METADATA_DISABLED="true", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def require(is_present, reason):
    if not is_present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    require(shutil.which(name), f"{name} is not installed")
    return shutil.which(name)


@pytest.fixture(scope="session")
def corpus():
    folder = ROOT.parent / "shared" / "corpus"
    require(folder.is_dir(), "the corpus of real scans is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def dejavu():
    try:
        ImageFont.truetype("DejaVuSerif-Bold.ttf")
    except OSError:
        require(False, "the DejaVu fonts are not installed")


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.stdout)))


def command(*arguments):
    streams = [io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2)]
    with (
        mock.patch.object(sys, "argv", ["patrec", *map(str, arguments)]),
        contextlib.redirect_stdout(streams[0]),
        contextlib.redirect_stderr(streams[1]),
        pytest.raises(SystemExit) as end,
    ):
        patrec_dask.cli.main()
    for stream in streams:
        stream.seek(0)
    return Result(end.value.code or 0, *(stream.read() for stream in streams))


@pytest.fixture(scope="session")
def patrec():
    return command


@pytest.fixture(scope="session")
def prefect_environment(tmp_path_factory):
    """What another process needs to use the tests' server."""
    home = str(tmp_path_factory.mktemp("prefect"))
    with mock.patch.dict(os.environ, PREFECT_HOME=home), shared_prefect() as environment:
        yield environment


@pytest.fixture(scope="session")
def decode_log(tmp_path_factory):
    log = tmp_path_factory.mktemp("decodes") / "log"
    log.touch()
    with mock.patch.dict(os.environ, DECODE_LOG=str(log)):
        yield log


@pytest.fixture(scope="session")
def dask_client(decode_log):
    with (
        mock.patch.object(sys, "path", [str(ROOT / "tests" / "saboteur"), *sys.path]),
        shared_cluster(2) as client,
    ):
        yield client


class Finished(NamedTuple):
    status: int
    stdout: str
    stderr: str
    out: Path
    decoded: int  # how often an image was decoded, for reading or for the report

    @property
    def summary(self):
        return json.loads((self.out / "summary.json").read_text())

    @property
    def pages(self):
        with (self.out / "pages.csv").open(encoding="utf-8", newline="") as table:
            return list(csv.DictReader(table))

    def text(self, path):
        return (self.out / "txt" / f"{path}.txt").read_text("utf-8")


@pytest.fixture(scope="session")
def run(prefect_environment, dask_client, decode_log):
    """`patrec run ARCHIVE --out OUT ...` on the shared cluster."""

    def run(archive, out, *options):
        decode_log.write_text("")
        result = command(
            "run", archive, "--out", out, "--scheduler", dask_client.scheduler.address, *options
        )
        return Finished(*result, out, len(decode_log.read_text().splitlines()))

    return run


@pytest.fixture(scope="session")
def sample(run, tmp_path_factory):
    """The sample archive, read once and written in every format. Not to be changed."""
    finished = run(
        SAMPLE, tmp_path_factory.mktemp("sample") / "out", "--export", "txt,alto,hocr,page,pdf"
    )
    assert finished.status == 0, finished.stderr
    return finished


@pytest.fixture(scope="session")
def formats(run, corpus, tmp_path_factory):
    """Real files of every format, read once and written in every format."""
    program("ddjvu")
    return run(
        corpus / "formats",
        tmp_path_factory.mktemp("formats") / "out",
        "--export",
        "txt,alto,hocr,page,pdf",
    )


@pytest.fixture
def own_sample(sample, tmp_path):
    """A copy of the sample's OUT, for a test that changes it."""
    return shutil.copytree(sample.out, tmp_path / "out")


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    quiet = (
        "--disable-quic --disable-background-networking --disable-component-update --disable-sync"
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=quiet.split())


def snapshot(out, *folders):
    """The content of every file in some folders of an OUT."""
    paths = (path for name in folders for path in (out / name, *(out / name).rglob("*")))
    return {str(path.relative_to(out)): path.read_bytes() for path in paths if path.is_file()}


def times(out):
    """When each result was written; the run's own summary and report aside."""
    paths = (path for path in out.rglob("*") if path.is_file() and ".patrec" not in path.parts)
    return {
        path: path.stat().st_mtime_ns
        for path in paths
        if path.name not in ("summary.json", "report.html")
    }
