import importlib.util
import unicodedata

import pytest
from PIL import ImageFont

from patrec_dask.reader import SHIPPED_READER
from patrec_dask.reader.model import load_reader
from tests.conftest import require
from tests.pages import errors, page_of, prose, read, save_page


def test_the_shipped_reader_is_small_and_knows_the_latin_of_europe_only():
    alphabet = load_reader().alphabet
    assert SHIPPED_READER.stat().st_size < 5e6
    assert set("łąęśżźńćčřěůšžďťňåøæðþğışİșțăîâßſœ") <= set(alphabet)
    assert not [c for c in alphabet if unicodedata.name(c).startswith(("GREEK", "CYRILLIC"))]


def test_one_command_trains_resumes_and_exports(patrec, tmp_path):
    require(importlib.util.find_spec("torch"), "the train extra is not installed")
    (tmp_path / "fonts" / "sans").mkdir(parents=True)
    (tmp_path / "fonts" / "sans" / "a.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    (tmp_path / "lines").mkdir()
    for number, line in enumerate(prose(40)):
        page_of([line]).crop((70, 70, 1000, 116)).save(tmp_path / "lines" / f"{number}.png")
        (tmp_path / "lines" / f"{number}.gt.txt").write_text(line)
    arguments = (
        "train-reader",
        "--fonts",
        tmp_path / "fonts",
        "--lines",
        tmp_path / "lines",
        "--out",
        tmp_path,
        "--rows",
        4,
    )
    assert patrec(*arguments, "--steps", 2).status == 0
    resumed = patrec(*arguments, "--steps", 3)
    assert "resuming after step 2" in resumed.stderr
    assert errors(prose(4), read(page_of(prose(4)), reader=tmp_path / "reader.onnx").text) < 3


@pytest.mark.parametrize("content", [b"not a model", None])
def test_a_wrong_reader_is_named(patrec, tmp_path, content):
    if content:
        (tmp_path / "mine.onnx").write_bytes(content)
    (tmp_path / "c.toml").write_text('[recognition]\nreader = "mine.onnx"')
    result = patrec(
        "read", save_page(tmp_path / "a.png", prose(2)), "--config", tmp_path / "c.toml"
    )
    assert result.status == 2
    assert "mine.onnx" in result.stderr
