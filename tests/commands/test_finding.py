import shutil
from random import Random

import pytest
from PIL import Image

from benchmarks import stamps
from patrec_dask.store.published import Published
from tests.pages import page_of, prose
from tests.teaching.conftest import rendered


@pytest.fixture(scope="module")
def stamped(run, dejavu, tmp_path_factory):
    folder, random, boxes = tmp_path_factory.mktemp("stamped"), Random(0), {}
    (folder / "archive").mkdir()
    for number, name in enumerate(("=a,1.png", "b.png", "c.pdf", "d.png")):
        page = page_of(prose(16, start=30 * number))
        if number != 1:
            boxes[name] = stamps.press(page, stamps.round_stamp(), random, hidden=number > 0)
        page.save(folder / "archive" / name, resolution=200)
    stamps.on_paper(stamps.round_stamp()).save(folder / "stamp.png")
    assert run(folder / "archive", folder / "out").status == 0
    return folder, boxes


def box_of(row):
    x, y, width, height = (int(row[edge]) for edge in ("x", "y", "width", "height"))
    return x, y, x + width, y + height


def test_a_stamp_is_listed_best_first_and_shown(patrec, stamped):
    folder, boxes = stamped
    result = patrec("find", folder / "out", "--image", folder / "stamp.png")
    assert result.stdout.startswith("file,page,x,y,width,height,score\n")
    assert {row["file"] for row in result.rows} == {"'=a,1.png", "c.pdf", "d.png"}
    assert all(stamps.overlap(box_of(r), boxes[r["file"].lstrip("'")]) > 0.9 for r in result.rows)
    assert [r["score"] for r in result.rows] == sorted(
        (r["score"] for r in result.rows), reverse=True
    )
    assert (folder / "out" / "found.html").read_text().count("data:image/jpeg") >= 4


def test_a_box_serves_as_the_example_in_the_flow(prefect_environment, dask_client, stamped):
    from patrec_dask.flows.find_picture import find_picture
    from patrec_dask.settings import Search

    folder, boxes = stamped
    left, top, right, bottom = boxes["=a,1.png"]
    box = f"=a,1.png,1,{left},{top},{right - left},{bottom - top}"
    rows = find_picture(
        str(folder / "out"), boxes=[box], search=Search(scheduler=dask_client.scheduler.address)
    )
    assert sorted(row["file"] for row in rows) == sorted(boxes)


def test_a_page_that_has_changed_is_named_and_the_rest_are_searched(patrec, run, stamped, tmp_path):
    archive = shutil.copytree(stamped[0] / "archive", tmp_path / "archive")
    run(archive, tmp_path / "out")
    (archive / "d.png").write_bytes(b"gone")
    result = patrec("find", tmp_path / "out", "--image", stamped[0] / "stamp.png")
    assert (result.status, len(result.rows)) == (3, 2)
    assert "d.png, page 1" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "nothing to look for"),
        (("--image", "no.png"), "not a file"),
        (("--box", "b.png,1,2"), "is no box"),
        (("--box", "z.png,1,0,0,50,50"), "was not read"),
        (("--box", "b.png,1,5000,0,50,50"), "off a page"),
        (("--box", "b.png,1,0,0,50,50"), "is empty"),
        (("--box", "b.png,1,0,0,50,50", "--on", "canny"), "name a measure"),
    ],
)
def test_a_wrong_search_is_explained(patrec, stamped, options, message):
    result = patrec("find", stamped[0] / "out", *options)
    assert (result.status, message in result.stderr) == (2, True), result.stderr


def test_a_word_is_found_with_the_scans_gone(patrec, run, stamped, tmp_path):
    archive = shutil.copytree(
        stamped[0] / "archive",
        tmp_path / "archive",
        ignore=lambda *_: ["=a,1.png", "c.pdf", "d.png"],
    )
    for number in (1, 2):
        page_of(prose(16, start=30 + number)).resize((900, 782)).save(archive / f"{number}.png")
    run(archive, tmp_path / "out")
    words = [
        (e.file, w) for e, page, _, _ in Published(tmp_path / "out").pages() for w in page.words
    ]
    file, word = next(
        (f, w) for f, w in words if f == "b.png" and len(w.text) > 7 and w.text.endswith(",")
    )
    x, y, width, height = word.box
    Image.open(archive / file).crop((x - 6, y - 6, x + width + 6, y + height + 6)).save(
        tmp_path / "word.png"
    )
    shutil.rmtree(archive)
    expected = sorted((f, w.box.x) for f, w in words if w.text.strip(",.") == word.text[:-1])
    assert len(expected) >= 3
    for example in (
        ("--image", tmp_path / "word.png"),
        ("--box", f"{file},1,{x},{y},{width},{height}"),
    ):
        assert (
            sorted(
                (r["file"], int(r["x"])) for r in patrec("find", tmp_path / "out", *example).rows
            )
            == expected
        )


def test_a_word_is_found_in_a_script_that_nobody_has_taught(patrec, run, tmp_path):
    page = Image.open(next(rendered("cyrillic", tmp_path / "drawn", 1, lines=16).glob("*.png")))
    (tmp_path / "archive").mkdir()
    page.save(tmp_path / "archive" / "a.png")
    page.rotate(2, Image.Resampling.BICUBIC, fillcolor="white").save(tmp_path / "archive" / "b.png")
    assert run(tmp_path / "archive", tmp_path / "out").summary["flagged"] == {"unknown_script": 2}
    word = max(next(Published(tmp_path / "out").pages()).page.words, key=lambda w: len(w.glyphs))
    x, y, width, height = word.box
    page.crop((x - 4, y - 4, x + width + 4, y + height + 4)).save(tmp_path / "word.png")
    rows = patrec("find", tmp_path / "out", "--image", tmp_path / "word.png").rows
    assert {row["file"] for row in rows} == {"a.png", "b.png"}
    assert all(abs(int(row["width"]) - width) < 0.15 * width for row in rows)
