import json
import os
import shutil

from patrec_dask.stages import extract
from tests.conftest import snapshot, times
from tests.pages import SAMPLE, errors, prose, save_page, small_archive


def shards(out):
    return {path.name for path in (out / "store.zarr" / "shards").glob("*/")}


def test_a_rerun_decodes_nothing_and_rewrites_nothing(run, patrec, own_sample):
    before = times(own_sample)
    again = run(SAMPLE, own_sample, "--export", "txt,alto,hocr,page,pdf")
    assert (again.summary["pages"]["reused"], again.decoded) == (7, 0)
    assert times(own_sample) == before
    assert "Nothing is stale" in patrec("status", own_sample).stdout


def test_added_changed_and_removed_files_cost_only_themselves(run, patrec, tmp_path):
    archive, out = small_archive(tmp_path / "archive", 12), tmp_path / "out"
    run(archive, out, "--export", "txt,alto")
    before, old_shards = times(out), shards(out)
    save_page(archive / "p13.png", prose(3))
    save_page(archive / "p2.png", ["A different page altogether"])
    (archive / "p12.png").unlink()

    for outlook in (patrec("status", out), patrec("run", archive, "--out", out, "--dry-run")):
        assert "new files (1):\n  p13.png" in outlook.stdout
        assert "changed (1):\n  p2.png" in outlook.stdout
        assert "removed files (1):\n  p12.png" in outlook.stdout
    assert times(out) == before

    second = run(archive, out)
    assert (second.summary["pages"]["reused"], second.summary["generation"]) == (10, 1)
    assert second.text("p2.png") == "A different page altogether\n"
    assert (
        "altogether" in (out / "alto" / "p2.png.0001.xml").read_text()
    )  # kept up, though not asked for
    assert not list(out.rglob("p12.*"))
    assert not any(b"p12.png" in content for content in snapshot(out, "store.zarr/shards").values())
    assert len(old_shards & shards(out)) == 2
    assert times(out)[out / "txt" / "p1.png.txt"] == before[out / "txt" / "p1.png.txt"]
    assert "p2.png" in patrec("search", out, "altogether").stdout


def test_a_setting_redoes_only_what_depends_on_it(run, own_sample, tmp_path):
    def run_with(toml):
        (tmp_path / "c.toml").write_text(toml)
        finished = run(SAMPLE, own_sample, "--config", tmp_path / "c.toml")
        return (
            finished.summary["generation"],
            finished.summary["clusters"],
            finished.summary["pages"]["reused"],
        )

    assert run_with("clusters = 30") == (2, 30, 7)
    assert run_with("") == (2, 30, 7)
    assert run_with('[recognition]\nfeatures = ["embedding"]') == (3, 30, 7)
    assert run_with("relearn = true") == (4, 30, 7)
    assert run_with('[recognition.cleaning]\ndenoising = "median"') == (5, 30, 0)


def test_an_archive_that_has_doubled_gets_new_clusters(run, tmp_path):
    assert run(small_archive(tmp_path / "archive", 1), tmp_path / "out").summary["generation"] == 1
    assert run(small_archive(tmp_path / "archive", 4), tmp_path / "out").summary["generation"] == 2


def test_failed_pages_are_tried_again(run, patrec, tmp_path):
    archive = small_archive(tmp_path / "archive", 1)
    whole = save_page(archive / "late.png", prose(2)).read_bytes()
    (archive / "late.png").write_bytes(bytes(len(whole)))
    os.utime(archive / "late.png", (1000, 1000))
    assert run(archive, tmp_path / "out").status == 3
    assert "late.png, page 1: not an image" in patrec("status", tmp_path / "out").stdout
    (archive / "late.png").write_bytes(whole)
    os.utime(archive / "late.png", (1000, 1000))
    assert run(archive, tmp_path / "out").status == 0


def test_a_file_that_changes_during_the_run_is_taken_again(run, tmp_path, monkeypatch):
    archive, read_all = small_archive(tmp_path / "archive", 2), extract._read_all

    def change_after_reading(*arguments):
        result = read_all(*arguments)
        save_page(archive / "p1.png", prose(2))
        return result

    with monkeypatch.context() as patch:
        patch.setattr(extract, "_read_all", change_after_reading)
        first = run(archive, tmp_path / "out", "--export", "txt,pdf")
    assert "changed since it was read" in first.summary["without_pdf"].get(
        "p1.png", "changed since it was read"
    )
    second = run(archive, tmp_path / "out", "--export", "txt,pdf")
    assert (second.status, second.summary["pages"]["reused"]) == (0, 1)
    assert errors(prose(2), second.text("p1.png")) < 1


def test_a_lost_or_added_format_comes_from_the_store(run, sample, own_sample):
    for name in ("txt", "alto", "hocr", "page"):
        shutil.rmtree(own_sample / name)
    assert run(SAMPLE, own_sample, "--export", "txt,alto,hocr").decoded == 0
    assert snapshot(own_sample, "txt", "alto", "hocr", "page") == snapshot(
        sample.out, "txt", "alto", "hocr"
    )


def test_a_moved_archive_is_still_the_same(run, own_sample, tmp_path):
    assert (
        run(shutil.copytree(SAMPLE, tmp_path / "moved"), own_sample).summary["pages"]["reused"] == 7
    )


def test_an_archive_of_blank_pages(run, tmp_path):
    save_page(tmp_path / "archive" / "a.png", [])
    finished = run(tmp_path / "archive", tmp_path / "out", "--export", "txt,alto,hocr,page,pdf")
    assert (finished.status, finished.pages[0]["status"], finished.text("a.png")) == (
        0,
        "blank",
        "",
    )
    assert json.dumps(finished.summary["clusters"]) == "0"


def test_an_archive_of_one_word(run, tmp_path):
    save_page(tmp_path / "archive" / "a.png", ["Go"])
    assert run(tmp_path / "archive", tmp_path / "out", "--clusters", 400).text("a.png") == "Go\n"
