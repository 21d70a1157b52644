import shutil
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from patrec_dask.settings import Settings
from patrec_dask.stages.runtime import curfew
from tests.pages import small_archive

OSLO = ZoneInfo("Europe/Oslo")


@pytest.mark.parametrize(
    ("now", "hours"),
    [(datetime(2026, 1, 5, 22), 8), (datetime(2026, 1, 5, 5), 1), (datetime(2026, 3, 28, 22), 7)],
)
def test_the_hour_is_the_next_in_its_zone_even_when_the_clocks_change(now, hours):
    settings = Settings(stop_by="6:00", timezone="europe/oslo")
    assert curfew.seconds_until(settings, now.replace(tzinfo=OSLO)) == 3600 * hours


def test_reading_stops_with_time_left_for_the_later_stages(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(curfew.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(curfew, "seconds_until", lambda _: 1320)
    night = curfew.Curfew(Settings())
    for shard in night.admitted([range(10)] * 500, earlier_pages=0):
        clock[0] += len(shard)  # a page a second
        night.pages_read += len(shard)
    assert night.pages_read == 1000


def test_what_was_read_is_published_and_the_next_night_carries_on(run, monkeypatch, tmp_path):
    archive, out = small_archive(tmp_path / "archive", 8), tmp_path / "out"

    def short_night(*options):
        with monkeypatch.context() as patch:
            patch.setattr(curfew.Curfew, "admitted", lambda _, shards, __: islice(shards, 2))
            return run(archive, out, "--stop-by", "06:00", *options)

    first = short_night()
    assert (first.status, first.summary["pages"]["read"]) == (0, 4)
    assert len([*out.glob("txt/*")]) == 4
    assert "4 pages left" in first.stdout
    second = run(archive, out).summary["pages"]
    assert (second["read"], second["reused"], second["waiting"]) == (8, 4, 0)

    # While the archive is read again with other settings, no text goes missing.
    (tmp_path / "c.toml").write_text('recognition.cleaning.denoising = "median"')
    assert short_night("--config", tmp_path / "c.toml").summary["pages"]["waiting"] == 4
    assert len([*out.glob("txt/*")]) == 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", "--stop-by", "25:00"), "stop_by"),
        (("run", "--timezone", "Mars"), "no time zone"),
        (("run", "--scheduler", "tcp://far.invalid:8786"), "must use TLS"),
        (("serve", "--cron", "at night"), "no cron schedule"),
    ],
)
def test_wrong_choices_are_explained(patrec, prefect_environment, tmp_path, arguments, message):
    command, *options = arguments
    result = patrec(command, small_archive(tmp_path / "a", 1), "--out", tmp_path / "out", *options)
    assert (result.status, message in result.stderr) == (2, True), result.stderr


def test_a_worker_of_another_version_or_without_the_archive_is_named(run, dask_client, tmp_path):
    def set_version(version):
        from patrec_dask.stages.runtime import readiness

        readiness.__version__, before = version, readiness.__version__
        return before

    archive, worker = small_archive(tmp_path / "archive", 1), min(dask_client.nthreads())
    ours = dask_client.run(set_version, "0.0.1", workers=[worker])[worker]
    try:
        finished = run(archive, tmp_path / "out")
    finally:
        dask_client.run(set_version, ours)
    assert (finished.status, finished.decoded) == (1, 0)
    assert f"{worker}: has patrec 0.0.1" in finished.stderr

    from patrec_dask.stages.runtime.readiness import _fault

    assert "does not see" in _fault(ours, str(archive), str(tmp_path / "elsewhere"))
    shutil.rmtree(archive)
    assert "does not exist" in _fault(ours, str(archive), str(tmp_path / "out"))
