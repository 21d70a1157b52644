import importlib.util
import shutil

import pytest

from patrec_dask.reader import SHIPPED_READER
from patrec_dask.store.labels import Labels
from patrec_dask.store.out import Out
from tests.conftest import require, snapshot
from tests.pages import SAMPLE
from tests.teaching.conftest import error_rate, import_names, rendered, true_names


def said(out):
    return {label.cluster: label.text for label in Labels.load(Out(out)).in_force}


def test_an_unknown_script_is_flagged_and_points_to_teaching(untaught_once):
    _, finished = untaught_once
    assert finished.summary["flagged"] == {"unknown_script": 6}
    assert "Teach it: patrec label" in finished.stdout


def test_names_teach_a_script_and_harm_no_other_book(untaught_once, taught):
    archive, out = taught
    assert error_rate(archive, out) < 2
    assert snapshot(out, "txt/p1.png.txt") == snapshot(untaught_once[1].out, "txt/p1.png.txt")
    assert "does not know" not in (out / "pages.csv").read_text()


def test_a_right_to_left_script_comes_out_in_logical_order(run, tmp_path):
    archive, out = rendered("hebrew", tmp_path / "archive", 3, lines=16), tmp_path / "out"
    run(archive, out)
    import_names(out, true_names(out, archive))
    run(archive, out)
    assert error_rate(archive, out) < 5  # three short pages; in the wrong order it would be 80


@pytest.mark.parametrize(
    "toml",
    [
        "clusters = 170",
        '[recognition]\nfeatures = ["gradients"]',
        '[recognition]\nreader = "other.onnx"',
    ],
)
def test_labels_survive_added_pages_and_other_settings(run, taught, tmp_path, toml):
    archive, out = taught
    rendered("cyrillic", archive, 1, lines=16, seed=1)
    (tmp_path / "other.onnx").write_bytes(
        SHIPPED_READER.read_bytes() + b"\x32\x01x"
    )  # the same, with a remark
    (tmp_path / "c.toml").write_text(toml)
    assert run(archive, out, "--config", tmp_path / "c.toml").summary["generation"] == 3
    assert error_rate(archive, out) < 2.5


def test_the_export_restores_everything_into_a_new_out(run, patrec, taught, tmp_path):
    archive, out = taught
    (tmp_path / "backup.csv").write_text(patrec("labels", "export", out).stdout)
    for _ in range(2):
        assert patrec("labels", "import", tmp_path / "new", tmp_path / "backup.csv").status == 0
    assert Labels.load(Out(tmp_path / "new")).history == Labels.load(Out(out)).history
    run(archive, tmp_path / "new", "--clusters", 220)
    assert snapshot(tmp_path / "new", "txt") == snapshot(out, "txt")


@pytest.mark.parametrize("script", ["armenian", "hebrew"])
def test_transcriptions_of_some_pages_teach_the_others(run, patrec, tmp_path, script):
    archive, out = rendered(script, tmp_path / "archive", 5, lines=16), tmp_path / "out"
    run(archive, out)
    (tmp_path / "typed").mkdir()
    for path in sorted(archive.glob("*.gt.txt"))[:3]:
        shutil.copy(path, tmp_path / "typed")
    assert "from 3 pages" in patrec("labels", "import", out, tmp_path / "typed").stdout
    run(archive, out)
    assert error_rate(archive, out, "*00[34]") < 3


def test_a_taught_model_reads_another_archive(run, patrec, taught, tmp_path):
    assert patrec("model", "export", taught[1], tmp_path / "cyrillic.npz").status == 0
    other = rendered("cyrillic", tmp_path / "other", 2, lines=16, seed=2)
    run(other, tmp_path / "other-out", "--model", tmp_path / "cyrillic.npz")
    assert error_rate(other, tmp_path / "other-out") < 5
    assert run(other, tmp_path / "other-out").summary["generation"] == 1  # OUT remembers it


def test_one_command_goes_back(run, patrec, taught, dask_client):
    archive, out = taught
    good = snapshot(out, "txt")
    import_names(out, dict.fromkeys(range(220), "x"))
    run(archive, out)
    assert error_rate(archive, out) > 50
    assert patrec("model", "use", out, "--scheduler", dask_client.scheduler.address).status == 0
    run(archive, out)
    assert snapshot(out, "txt") == good
    assert len(patrec("model", "list", out).stdout.splitlines()) == 4


def test_names_that_contradict_transcriptions_are_not_used(run, patrec, sample, own_sample):
    assert patrec("labels", "import", own_sample, sample.out / "txt").status == 0
    clusters = {row["cluster"] for row in patrec("glyphs", own_sample).rows if row["text"] == "e"}
    import_names(own_sample, dict.fromkeys(clusters, "x"))
    assert "The new names were not used" in run(SAMPLE, own_sample).stdout
    assert snapshot(own_sample, "txt") == snapshot(sample.out, "txt")


def test_a_name_overrules_the_reader_and_noise_is_dropped(run, patrec, sample, own_sample):
    rows = patrec("glyphs", own_sample).rows
    import_names(
        own_sample,
        {
            row["cluster"]: {"w": "vv", ",": "<noise>"}[row["text"]]
            for row in rows
            if row["text"] in "w,"
        },
    )
    text, before = run(SAMPLE, own_sample).text("gazette.tif"), sample.text("gazette.tif")
    assert text.count("vv") >= 0.9 * before.count("w")
    assert text.count(",") <= 0.1 * before.count(",")


def test_tuning_grows_the_alphabet_and_keeps_the_text(patrec, taught, dask_client):
    require(importlib.util.find_spec("torch"), "the train extra is not installed")
    archive, out = taught
    result = patrec("tune", out, "--steps", 450, "--scheduler", dask_client.scheduler.address)
    assert "The tuned reader is now in use" in result.stdout, result.stderr
    assert error_rate(archive, out) < 4


@pytest.mark.parametrize(
    "content",
    [
        'cluster,label\n1,ä\n2,","\n3,\n4,<noise>\n',
        "\ufeffNames for the harbour\r\n\r\nCluster; Label ;Note\r\n"
        "1;a\u0308;x\r\n;;\r\n2;,\r\n3;;\r\n4;<NOISE>\r\n",
        "label\tcluster\nä\t1E+00\n,\t2\n<noise>\t4\nä\t1\n",
        'sep=,\r"cluster","label"\r"1", ä \r"2",","\r4,<noise>',
    ],
)
def test_tables_as_spreadsheets_save_them(patrec, own_sample, tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content.encode())
    assert patrec("labels", "import", own_sample, tmp_path / "a.csv").status == 0
    assert said(own_sample) == {1: "ä", 2: ",", 4: ""}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1,a\n", "no header"),
        (b"cluster,label\n1,a\n9999,b\n", "line 3: there is no cluster '9999'"),
        (b"cluster,label\n#N/A,a\n", "no cluster '#N/A'"),
        (b"cluster,label\n1,a\n1,b\n", "named both 'a' and 'b'"),
        (b"cluster,label\n1,\xe4\n", "CSV UTF-8"),
        (b"cluster,label\n1,#NAME?\n", "spreadsheet's error"),
        (b'cluster,label\n1,"\n2,b\n', "does not fit the header"),
        (b"cluster,label\n1,,\n", "does not fit the header"),
    ],
)
def test_a_wrong_table_is_explained_and_imports_nothing(
    patrec, own_sample, tmp_path, content, message
):
    (tmp_path / "a.csv").write_bytes(content)
    result = patrec("labels", "import", own_sample, tmp_path / "a.csv")
    assert (result.status, said(own_sample)) == (2, {})
    assert message in result.stderr
