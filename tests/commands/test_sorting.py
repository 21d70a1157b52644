import shutil
from random import Random

import pytest
from playwright.sync_api import expect

from benchmarks.rescans import filling, rescanned
from tests.conftest import Finished, times
from tests.pages import page_of, paper, prose
from tests.teaching.test_application import labelling


@pytest.fixture(scope="module")
def sorted_once(run, dejavu, tmp_path_factory):
    """Five letters, one of them scanned twice; five fillings of a form; and two blank pages."""
    archive = tmp_path_factory.mktemp("unsorted") / "archive"
    archive.mkdir()
    for number in range(5):
        page_of(prose(12, start=45 * number)).save(archive / f"letter{number}.png")
        filling(number).save(archive / f"form{number}.png")
    rescanned(page_of(prose(12, start=90)), Random(5)).save(archive / "letter9.jpg")
    paper().save(archive / "blank.tif", save_all=True, append_images=[paper()])
    return archive, run(archive, archive.with_name("out"), "--page-groups", 3)


@pytest.fixture
def own(sorted_once, tmp_path):
    archive, finished = sorted_once
    return shutil.copytree(archive, tmp_path / "archive"), shutil.copytree(
        finished.out, tmp_path / "out"
    )


def by_prefix(finished, column):
    return {(row["file"][:4], row[column]) for row in finished.pages}


def test_like_pages_share_a_group_and_only_the_rescan_is_a_duplicate(sorted_once):
    _, finished = sorted_once
    assert by_prefix(finished, "group") == {("lett", "1"), ("form", "2"), ("blan", "3")}
    assert {r["file"]: r["duplicate_of"] for r in finished.pages if r["duplicate_of"]} == {
        "letter9.jpg": "letter2.png"
    }
    assert by_prefix(finished, "kind") == {("lett", ""), ("form", ""), ("blan", "")}
    assert finished.text("letter9.jpg")
    report = (finished.out / "report.html").read_text()
    assert (report.count("<b>Group "), report.count("<figure")) == (3, 13 + 2)


def test_new_pages_join_the_groups_that_there_are(run, own):
    archive, out = own
    run(archive, out)  # which finds that the archive has moved
    before = times(out)
    assert run(archive, out).decoded == 0
    assert times(out) == before
    filling(7).save(archive / "form7.png")
    first, second = page_of(prose(12, start=20)), page_of(prose(12))
    first.save(archive / "letters.tif", save_all=True, append_images=[second, first])
    finished = run(archive, out)
    assert by_prefix(finished, "group") == {("lett", "1"), ("form", "2"), ("blan", "3")}
    assert [r["duplicate_of"] for r in finished.pages if r["file"] == "letters.tif"] == [
        "",
        "letter0.png",
        "letters.tif#1",
    ]


@pytest.mark.parametrize(
    "table",
    [
        "file,page,kind\nletter0.png,1,letter\nform1.png,1,Form\n",
        "My kinds;\n\nFile;Label\nLETTER0.png; Letter\nform1.png;form\nform2.png;\n",
        "group,kind\n1,letter\n2.0,form\n",
    ],
)
def test_a_few_names_carry_to_the_rest_and_outlive_the_groups(patrec, run, own, tmp_path, table):
    archive, out = own
    (tmp_path / "kinds.csv").write_text(table)
    assert "2 new" in patrec("labels", "import", out, tmp_path / "kinds.csv").stdout
    assert "0 new" in patrec("labels", "import", out, tmp_path / "kinds.csv").stdout
    for options in ((), ("--page-groups", 5)):
        finished = run(archive, out, *options)
        assert by_prefix(finished, "kind") == {
            ("lett", "letter"),
            ("form", "form"),
            ("blan", "unsure"),
        }
        assert (finished.decoded, finished.summary["generation"]) == (0, 1)


def test_kinds_are_in_the_backup_and_pages_csv_may_be_edited(
    patrec, prefect_environment, dask_client, own, tmp_path
):
    _, out = own
    edited = (
        (out / "pages.csv").read_text().replace(",3,,,\n", ",3,,=empty leaf of the register,\n", 1)
    )
    (tmp_path / "pages.csv").write_text(edited)
    assert "1 new" in patrec("labels", "import", out, tmp_path / "pages.csv").stdout
    (tmp_path / "backup.csv").write_text(patrec("labels", "export", out).stdout)
    shutil.rmtree(out / "labels")
    patrec("labels", "import", out, tmp_path / "backup.csv")
    finished = Finished(*patrec("sort", out, "--scheduler", dask_client.scheduler.address), out, 0)
    assert [row["kind"] for row in finished.pages[:3]] == ["'=empty leaf of the register"] * 2 + [
        "unsure"
    ]
    assert "0 new" in patrec("labels", "import", out, out / "pages.csv").stdout


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,kind\nnone.png,a\n", "line 2: no such page"),
        ("file,page,kind\nform1.png,2,a\n", "line 2: no such page"),
        ("group,kind\n9,a\n", "line 2: There is no group 9"),
        ("group,kind\n1,a\n1,b\n", "line 3: this was named 'a'"),
    ],
)
def test_a_wrong_name_is_explained(patrec, sorted_once, tmp_path, table, message):
    (tmp_path / "kinds.csv").write_text(table)
    result = patrec("labels", "import", sorted_once[1].out, tmp_path / "kinds.csv")
    assert (result.status, message in result.stderr) == (2, True), result.stderr


def test_kinds_are_named_in_the_browser(browser, run, own):
    archive, out = own
    with labelling(browser, out, {}) as page:
        page.click("text=Kinds")
        for what, kind in (
            ("group 1", "<b>letter"),
            ("group 3", "slip"),
            ("form2.png, page 1", "form"),
        ):
            page.get_by_label(f"Kind of {what}").fill(kind)
            page.keyboard.press("Enter")
            expect(page.locator("#message")).to_have_text(f"Saved: {what} is {kind}")
            if kind == "slip":
                page.click("#undo")
                expect(page.get_by_label("Kind of group 3")).to_have_value("")
    assert by_prefix(run(archive, out), "kind") == {
        ("lett", "<b>letter"),
        ("form", "form"),
        ("blan", "unsure"),
    }
