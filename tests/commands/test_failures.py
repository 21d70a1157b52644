import json
import os
import signal
import subprocess
import sys
import time
from random import Random

import psutil
import pytest

from benchmarks import kills
from patrec_dask.errors import RunStoppedError
from patrec_dask.stages.runtime import dispatch
from patrec_dask.store.lease import hold_lease
from patrec_dask.store.out import Out
from tests.conftest import require, snapshot, times
from tests.pages import SAMPLE, paper, small_archive
from tests.saboteur.sitecustomize import CRASHES, HANGS

RESULTS = "txt", "alto", "pages.csv"


def test_a_hang_or_a_crash_costs_only_its_page(run, dask_client, tmp_path):
    archive = small_archive(tmp_path / "archive", 6)
    paper(HANGS).save(archive / "p1-hangs.png")
    paper(CRASHES).save(archive / "p4-crashes.png")
    (tmp_path / "c.toml").write_text("page_seconds = 8")
    finished = run(archive, tmp_path / "out", "--config", tmp_path / "c.toml")
    reasons = {
        page["file"]: page["reason"] for page in finished.pages if page["status"] == "failed"
    }
    assert reasons.keys() == {"p1-hangs.png", "p4-crashes.png"}
    assert "timed out after 8 seconds" in reasons["p1-hangs.png"]
    assert "crashed its decoder (SIGSEGV)" in reasons["p4-crashes.png"]
    workers = map(psutil.Process, dask_client.run(os.getpid).values())
    assert max(len(worker.children()) for worker in workers) == 1


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [
        ("shards/*/features/c.*", lambda path: path.unlink()),
        ("shards/*/glyphs/c.*", lambda path: path.write_bytes(path.read_bytes()[::-1])),
        ("shards/*/zarr.json", lambda path: path.write_text("{")),
        ("generations/1/verdicts/*/glyphs/c.*", lambda path: path.unlink()),
        ("generations/1/model/atlas.centres/c.*", lambda path: path.write_bytes(b"")),
    ],
)
def test_damage_to_the_store_is_found_and_mended(run, patrec, sample, own_sample, pattern, harm):
    harm(min((own_sample / "store.zarr").glob(pattern)))
    assert run(SAMPLE, own_sample).status == 0
    assert patrec("glyphs", own_sample) == patrec("glyphs", sample.out)


def test_silent_rot_is_found_when_the_chunk_is_read(run, patrec, sample, own_sample):
    chunk = min((own_sample / "store.zarr").glob("shards/*/features/c.*"))
    chunk.write_bytes(chunk.read_bytes()[::-1])
    os.utime(chunk, (0, 0))
    finished = run(SAMPLE, own_sample, "--relearn")
    assert "is damaged, so it will be made again" in finished.stderr
    assert patrec("glyphs", own_sample) == patrec("glyphs", sample.out)


def test_a_second_run_is_refused(run, patrec, own_sample):
    with hold_lease(Out(own_sample)):
        second = run(SAMPLE, own_sample)
        assert "under way" in patrec("status", own_sample).stdout
    assert second.status == 1
    assert f"Another run (process {os.getpid()}" in second.stderr


def test_an_out_that_is_not_ours_is_left_alone(run, own_sample, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "summary.json").write_text("mine")
    assert "already holds other files" in run(SAMPLE, tmp_path / "thesis").stderr
    assert snapshot(tmp_path, "thesis") == {"thesis/summary.json": b"mine"}

    before = times(own_sample)
    assert "another archive" in run(small_archive(tmp_path / "other"), own_sample).stderr
    assert times(own_sample) == before

    marker = json.loads((own_sample / "store.zarr" / "zarr.json").read_text())
    marker["attributes"]["patrec"] |= {"format_version": 99, "written_by": "9.1"}
    (own_sample / "store.zarr" / "zarr.json").write_text(json.dumps(marker))
    assert "patrec 9.1 in format version 99" in run(SAMPLE, own_sample).stderr


def test_results_outlast_an_archive_that_is_gone_or_ruined(run, tmp_path):
    archive, out = small_archive(tmp_path / "archive", 12), tmp_path / "out"
    run(archive, out)
    before = snapshot(out, "store.zarr", *RESULTS)
    for scan in archive.iterdir():
        scan.write_text("ruined")
    assert "12 of 12 pages failed" in run(archive, out).stderr
    for scan in list(archive.iterdir()):
        scan.unlink()
    assert "holds no scans" in run(archive, out).stderr
    assert "11 of the 12 files" in run(small_archive(archive, 1), out).stderr
    assert snapshot(out, "store.zarr", *RESULTS) == before
    assert run(archive, out, "--allow-removals").summary["pages"]["found"] == 1


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()

    def mount(options):
        return subprocess.run(
            ["mount", "-t", "tmpfs", "-o", options, "tmpfs", disk], capture_output=True
        ).returncode

    require(
        sys.platform == "linux" and mount("size=300k") == 0,
        "mounting a small disk needs root on Linux",
    )
    yield disk, lambda options: mount(f"remount,{options}")
    subprocess.run(["umount", "-l", disk], check=True)


def test_a_full_and_then_a_read_only_disk(run, sample, small_disk):
    disk, remount = small_disk
    full = run(SAMPLE, disk / "out")
    assert full.status == 1
    assert "No space left on device); free some space" in full.stderr
    remount("ro")
    assert "Read-only file system" in run(SAMPLE, disk / "out").stderr
    remount("rw,size=50m")
    assert run(SAMPLE, disk / "out", "--export", "txt,alto").status == 0
    assert snapshot(disk / "out", *RESULTS) == snapshot(sample.out, *RESULTS)


@pytest.mark.parametrize(
    ("victim", "moment"), [("worker", "extract"), ("scheduler", "cluster"), ("run", "export")]
)
def test_a_kill_loses_and_duplicates_nothing(
    run, sample, prefect_environment, tmp_path, victim, moment
):
    out = tmp_path / "out"
    assert kills.disturb(SAMPLE, out, victim, moment, Random(0), prefect_environment)
    committed = kills.committed_shards(out)
    assert run(SAMPLE, out, "--export", kills.FORMATS).status == 0
    assert committed.items() <= kills.committed_shards(out).items()
    assert kills.results(out) == kills.results(sample.out)


def test_ctrl_c_stops_everything_and_says_how_to_go_on(prefect_environment, tmp_path):
    archive, out = small_archive(tmp_path / "archive", 300), tmp_path / "out"
    command = [sys.executable, "-m", "patrec_dask", "run", archive, "--out", out, "--workers", "1"]
    process = psutil.Popen(
        command,
        env=os.environ | prefect_environment,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell ignores Ctrl-C for its background jobs, and CI may be one.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    kills.wait_until(lambda: kills.committed_shards(out), process)
    family = process.children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    message = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert message.endswith("run the same command again to carry on.\n")
    assert "Traceback" not in message
    assert not kills.survivors(family)
    assert not (out / "summary.json").exists()


def test_a_run_without_progress_says_so_tries_again_and_stops(dask_client, monkeypatch):
    said = []
    monkeypatch.setattr(dispatch.log, "warning", lambda message, *_: said.append(message))
    with pytest.raises(RunStoppedError, match="Nothing has finished"):
        list(dispatch.each_result(dask_client, time.sleep, [2], patience=0.3))
    assert "No progress" in said[0]
