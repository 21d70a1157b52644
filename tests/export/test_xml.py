import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from patrec_dask.archive.transcriptions import read_transcription
from patrec_dask.export.document import as_text
from patrec_dask.export.tables import as_cell, from_cell
from tests.pages import save_page

SCHEMAS = {"alto": "alto-4-4.xsd", "page": "pagecontent-2019-07-15.xsd"}


@pytest.mark.parametrize("form", SCHEMAS)
def test_every_file_validates(corpus, sample, formats, form):
    schema = etree.XMLSchema(file=str(corpus / "schemas" / SCHEMAS[form]))
    files = [
        path for finished in (sample, formats) for path in (finished.out / form).rglob("*.xml")
    ]
    assert len(files) == sum(
        f.summary["pages"]["found"] - f.summary["pages"]["failed"] for f in (sample, formats)
    )
    for path in files:
        schema.assertValid(etree.parse(path))


def test_every_format_says_what_the_text_says(sample):
    name = "harbour/annual-report.pdf"
    hocr = etree.parse(sample.out / "hocr" / f"{name}.hocr").xpath("//*[@class='ocr_page']")
    for number, text in enumerate(sample.text(name).split("\f"), 1):
        lines = [line for line in text.splitlines() if line]
        for form in SCHEMAS:
            assert (
                read_transcription(sample.out / form / f"{name}.{number:04}.xml").splitlines()
                == lines
            )
        assert [
            "".join(line.itertext()) for line in hocr[number - 1].xpath(".//*[@class='ocr_line']")
        ] == lines


def test_boxes_lie_inside_the_source_page(formats):
    for path in (formats.out / "alto").glob("*.xml"):
        page = etree.parse(path).find(".//{*}Page")
        for element in page.xpath(".//*[@HPOS]"):
            for place, size in (("HPOS", "WIDTH"), ("VPOS", "HEIGHT")):
                assert (
                    0
                    <= int(element.get(place))
                    < int(element.get(place)) + int(element.get(size))
                    <= int(page.get(size))
                ), path


def test_broken_words_and_the_source_are_recorded(run, patrec, tmp_path):
    save_page(
        tmp_path / "in" / "a.png",
        ["The vessels that entered the har-", "bour were laden with coal & timber"],
    )
    out = run(tmp_path / "in", tmp_path / "out", "--export", "alto").out
    alto = (out / "alto" / "a.png.0001.xml").read_text()
    assert alto.count('SUBS_CONTENT="harbour"') == 2
    assert re.search(r'"SHA-256">[0-9a-f]{64}<', alto)
    assert 'CONTENT="&amp;"' in alto
    assert "a.png" in patrec("search", out, "the harbour were").stdout


@given(st.text())
def test_any_text_stays_text_in_xml(text):
    element = etree.fromstring(f'<a b="{as_text(text)}">{as_text(text)}</a>')
    assert len(element) == 0
    if text.isprintable():
        assert element.get("b") == (element.text or "") == text


@given(st.text("=+-@'a ", max_size=5))
def test_no_cell_is_a_formula_and_each_comes_back(text):
    assert not re.match(r"\s*[=+\-@].", as_cell(text))
    assert from_cell(as_cell(text)) == text
