import os
import re
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
from distributed import Client, get_task_stream
from prefect.client.orchestration import get_client

import patrec_dask
from patrec_dask.learn.sample import Sample
from patrec_dask.stages.runtime.dispatch import Sealed
from tests.conftest import snapshot
from tests.pages import SAMPLE, TRANSCRIPTIONS, errors, prose, save_page


def test_the_sample_archive_is_read(sample):
    assert sample.summary["pages"] == {
        "found": 7,
        "read": 7,
        "blank": 0,
        "failed": 0,
        "reused": 0,
        "waiting": 0,
    }
    for truth in TRANSCRIPTIONS.rglob("*.txt"):
        assert (
            errors(
                truth.read_text(),
                (sample.out / "txt" / truth.relative_to(TRANSCRIPTIONS)).read_text(),
            )
            < 0.5
        )
    assert sample.decoded >= 7
    assert sample.text("harbour/annual-report.pdf").count("\f") == 2
    assert sample.summary["classifier"]["accuracy"] > 0.8
    assert f"{sample.out}/report.html" in sample.stdout


def test_it_is_a_prefect_flow_with_a_task_for_each_stage(sample):
    with get_client(sync_client=True) as prefect:
        runs = [
            run for run in prefect.read_flow_runs() if run.parameters.get("out") == str(sample.out)
        ]
        assert prefect.read_flow_by_name("process-archive").id == runs[0].flow_id
    assert runs[0].state.is_completed()
    assert [*sample.summary["seconds"]] == [
        "plan",
        "extract",
        "cluster",
        "train",
        "classify",
        "export",
        "sort",
        "publish",
    ]


def test_the_work_is_on_both_workers_and_no_features_reach_the_driver(
    run, dask_client, tmp_path, monkeypatch
):
    gathered, gather = [], Client._gather

    async def spy(*arguments, **options):
        gathered.append(result := await gather(*arguments, **options))
        return result

    monkeypatch.setattr(Client, "_gather", spy)
    with get_task_stream(dask_client) as stream:
        summary = run(SAMPLE, tmp_path / "out", "--clusters", 20).summary
    workers = defaultdict(set)
    for task in stream.data:
        workers[str(task["key"]).split("-")[0]].add(task["worker"])
    assert {len(workers[name]) for name in ("extract_shard", "tally", "fit_classifier")} == {2}

    def longest_matrix(value):
        value = value.opened() if isinstance(value, Sealed) else value
        assert not isinstance(value, Sample)
        if isinstance(value, np.ndarray):
            return len(value) * (value.ndim == 2 and value.shape[1] > 20)
        parts = (
            value if isinstance(value, list | tuple) else getattr(value, "__dict__", {}).values()
        )
        return max(
            (longest_matrix(part) for part in parts if not isinstance(part, type)), default=0
        )

    assert 0 < longest_matrix(gathered) < summary["glyphs"] / 4


def test_one_worker_on_its_own_server_gives_the_same_results(sample, patrec, tmp_path):
    environment = os.environ | {
        "PREFECT_API_URL": "",
        "http_proxy": "http://127.0.0.1:9",
        "no_proxy": "",
    }
    arguments = (
        "run",
        SAMPLE,
        "--out",
        tmp_path / "out",
        "--workers",
        "1",
        "--export",
        "txt,alto,hocr,page,pdf",
    )
    result = subprocess.run(
        [sys.executable, "-m", "patrec_dask", *arguments],
        capture_output=True,
        text=True,
        env=environment,
    )
    assert result.returncode == 0, result.stderr
    assert re.search(r"Reading: 7 of 7 pages, [\d.]+ pages a second", result.stderr)
    results = "txt", "alto", "hocr", "page", "pdf", "pages.csv"
    assert snapshot(tmp_path / "out", *results) == snapshot(sample.out, *results)
    assert patrec("glyphs", tmp_path / "out") == patrec("glyphs", sample.out)


def test_glyphs_spell_the_text_in_reading_order(sample, patrec):
    rows = [row for row in patrec("glyphs", sample.out).rows if row["file"] == "gazette.tif"]
    assert "".join(row["text"] for row in rows) == "".join(sample.text("gazette.tif").split())
    assert {
        *["file", "page", "line", "word", "x", "y", "width", "height", "cluster", "text"]
    } <= rows[0].keys()


def test_read_prints_pages_and_goes_on_past_a_bad_file(patrec, tmp_path):
    good = save_page(tmp_path / "good.png", prose(2))
    (tmp_path / "bad.png").touch()
    result = patrec("read", good, tmp_path / "bad.png", good)
    assert result.status == 3
    assert result.stdout.split("\f") == [patrec_dask.read(good), "", patrec_dask.read(good)]
    assert "bad.png: the file is empty" in result.stderr


def test_inspect_draws_each_step(patrec, tmp_path):
    assert (
        patrec(
            "inspect", SAMPLE / "harbour" / "annual-report.pdf", "--page", 2, "--out", tmp_path
        ).status
        == 0
    )
    assert len(list(tmp_path.glob("*.png"))) == 7
    assert (tmp_path / "8-text.txt").read_text().startswith("TRADE OF THE PORT")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nowhere", "--out", "out"], "does not exist"),
        (["run", "empty", "--out", "out"], "holds no scans"),
        (["run", SAMPLE, "--out", "out", "--export", "doc"], "export cannot be 'doc'"),
        (["run", SAMPLE, "--out", "out", "--workers", "0"], "workers cannot be 0"),
        (["run", SAMPLE, "--out", "out", "--config", "none.toml"], "none.toml cannot be opened"),
        (["run", SAMPLE, "--out", SAMPLE], "is the archive itself"),
        (["status", "empty"], "holds no results"),
        (["read", "empty"], "is a folder"),
    ],
)
def test_wrong_usage_gets_one_sentence_and_writes_nothing(
    patrec, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    result = patrec(*arguments)
    assert (result.status, len(result.stderr.splitlines())) == (2, 1)
    assert message in result.stderr
    assert os.listdir() == ["empty"]


def test_help_and_reading_import_nothing_heavy():
    code = (
        "import sys, patrec_dask.cli; print('numpy' in sys.modules); patrec_dask.read(sys.argv[1]);"
        "print({'torch', 'prefect', 'dask', 'numba', 'zarr'} & {*sys.modules})"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, SAMPLE / "jardin.tif"], capture_output=True, text=True
    )
    assert result.stdout.split() == ["False", "set()"]


def test_the_embedded_server_wants_its_password(prefect_environment):
    from urllib.error import HTTPError
    from urllib.request import urlopen

    assert prefect_environment["PREFECT_API_URL"].startswith("http://127.0.0.1:")
    with pytest.raises(HTTPError, match="401"):
        urlopen(f"{prefect_environment['PREFECT_API_URL']}/flow_runs/filter", b"{}")
