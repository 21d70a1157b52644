"""Archive and OUT on a real S3 server, on loopback."""

import os
import subprocess
import sys

import fsspec
import pytest
from moto.server import ThreadedMotoServer

from tests.pages import SAMPLE


@pytest.fixture
def s3(monkeypatch, prefect_environment, tmp_path):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    environment = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "XDG_CACHE_HOME": str(tmp_path),
    }
    for name, value in (environment | prefect_environment).items():
        monkeypatch.setenv(name, value)
    files = fsspec.filesystem("s3", use_listings_cache=False)
    files.mkdir("bucket")
    files.put(f"{SAMPLE}/", "bucket/scans", recursive=True)
    yield files, server
    server.stop()


def run_apart(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "patrec_dask", *arguments],
        capture_output=True,
        text=True,
        env=os.environ,
    )


def test_s3_gives_what_a_disk_gives_and_an_outage_is_explained(s3, sample, patrec):
    files, server = s3
    arguments = (
        "run",
        "s3://bucket/scans",
        "--out",
        "s3://bucket/scans/out",
        "--workers",
        "1",
        "--export",
        "txt,pdf",
    )
    first = run_apart(*arguments)
    assert first.returncode == 0, first.stderr
    assert files.cat_file("bucket/scans/out/txt/gazette.tif.txt").decode() == sample.text(
        "gazette.tif"
    )
    assert patrec("glyphs", "s3://bucket/scans/out") == patrec("glyphs", sample.out)
    assert "gazette.tif" in patrec("search", "s3://bucket/scans/out", "ferry").stdout
    assert "7 pages: 7 read, 0 blank, 0 failed; 7 reused" in run_apart(*arguments).stdout

    server.stop()
    outage = run_apart("status", "s3://bucket/scans/out")
    assert (outage.returncode, len(outage.stderr.splitlines())) == (1, 1)
    assert "check that the storage is reachable" in outage.stderr
