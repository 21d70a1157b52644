import io
import re
import subprocess

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from PIL import Image

from patrec_dask.archive.documents import draw, open_document
from patrec_dask.export.pdf.font import InvisibleFont
from tests.commands.test_input import pdf_with_text
from tests.conftest import program
from tests.pages import SAMPLE, page_of, prose

LINES = prose(6)
PHRASE = "where the winter gales"
PLACED = (
    "upright.png",
    "skewed.png",
    "turned.png",
    "upside-down.png",
    "exif.jpg",
    "rotate.pdf",
    "cropped.pdf",
)


@pytest.fixture(scope="module")
def made(run, tmp_path_factory):
    folder, page = tmp_path_factory.mktemp("pdf") / "in", page_of(LINES)
    folder.mkdir()
    page.save(folder / "upright.png", dpi=(1, 1))
    page.rotate(2, Image.Resampling.BICUBIC, expand=True, fillcolor=255).save(folder / "skewed.png")
    page.rotate(90, expand=True).save(folder / "turned.png", dpi=(9600, 9600))
    page.rotate(180).save(folder / "upside-down.png", dpi=(300, 300))
    (exif := Image.Exif())[274] = 6
    page.rotate(90, expand=True).save(folder / "exif.jpg", exif=exif)
    page.convert("1").save(folder / "fax.tif", compression="group4", strip_size=2**30)
    with pikepdf.open(pdf_with_text(io.BytesIO(), page.rotate(90, expand=True), b"SCAN")) as pdf:
        pdf.pages[0].Rotate, pdf.docinfo.Title = 90, "Harbour"
        with pdf.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem("Start", 0))
        pdf.save(folder / "rotate.pdf")
    with pikepdf.open(pdf_with_text(io.BytesIO(), page, b"SCAN 2 0 0 2 0 0 cm")) as pdf:
        pdf.pages[0].CropBox = [15, 10, 390, 150]
        pdf.save(folder / "cropped.pdf")
    pdf_with_text(
        folder / "hidden.pdf",
        page,
        b"SCAN BT 3 Tr /F 9 Tf 30 60 Td (stale) Tj ET BT 0 Tr /F 9 Tf 30 4 Td (Received) Tj ET",
    )
    pdf_with_text(folder / "buried.pdf", page, b"BT /F 9 Tf 30 60 Td (stale) Tj ET SCAN")
    finished = run(folder, folder.with_name("out"), "--export", "txt,pdf")
    assert finished.status == 0, finished.stdout
    return folder, finished.out / "pdf"


def image_streams(path):
    with pikepdf.open(path) as pdf:
        return sorted(
            o.read_raw_bytes()
            for o in pdf.objects
            if isinstance(o, pikepdf.Stream) and o.get("/Subtype") == "/Image"
        )


def ink_under(page, boxes):
    """The share of dark pixels in boxes that are given as left, bottom, right, top."""
    bitmap = page.render(scale=3, grayscale=True)
    converter, ink = bitmap.get_posconv(page), bitmap.to_numpy() < 128
    corners = (
        np.sort([converter.to_bitmap(*box[:2]), converter.to_bitmap(*box[2:])], axis=0)
        for box in boxes
    )
    return [ink[top:bottom, left:right].mean() for (left, top), (right, bottom) in corners]


@pytest.mark.parametrize("name", PLACED)
def test_pdfium_finds_a_phrase_on_its_ink(made, name):
    page = pdfium.PdfDocument(made[1] / f"{name}.pdf")[0]
    text = page.get_textpage()
    start, count = text.search(PHRASE).get_next()
    boxes = [text.get_charbox(start + n) for n in range(count) if PHRASE[n] != " "]
    assert min(ink_under(page, boxes)) > 0.03
    assert np.mean(ink_under(page, boxes)) > 0.12
    assert 140 < max(page.get_size()) < 900


@pytest.mark.parametrize("name", PLACED)
def test_pdftotext_finds_the_lines(made, name):
    text = subprocess.check_output([program("pdftotext"), made[1] / f"{name}.pdf", "-"], text=True)
    assert PHRASE in " ".join(text.split())


@pytest.mark.parametrize("name", ["hidden.pdf", "buried.pdf"])
def test_an_old_layer_is_replaced(made, name):
    text = pdfium.PdfDocument(made[1] / f"{name}.pdf")[0].get_textpage().get_text_range()
    assert (text.count("stale"), text.count(PHRASE), text.count("Received")) == (
        0,
        1,
        name == "hidden.pdf",
    )


def test_the_source_is_kept_byte_for_byte(made):
    sources, results = made
    assert image_streams(results / "exif.jpg.pdf") == [(sources / "exif.jpg").read_bytes()]
    assert image_streams(results / "fax.tif.pdf")[0] in (sources / "fax.tif").read_bytes()
    assert image_streams(results / "rotate.pdf.pdf") == image_streams(sources / "rotate.pdf")
    with pikepdf.open(results / "rotate.pdf.pdf") as pdf:
        assert (pdf.docinfo.Title, pdf.open_outline().root[0].title) == ("Harbour", "Start")


def test_a_pdf_from_images_is_marked_pdfa_and_stays_so(made, run, tmp_path):
    again = run(made[1] / "upright.png.pdf", tmp_path / "out", "--export", "pdf")
    for path in (made[1] / "upright.png.pdf", again.out / "pdf" / "upright.png.pdf.pdf"):
        with pikepdf.open(path) as pdf:
            assert (pdf.open_metadata().pdfa_status, pdf.check_pdf_syntax()) == ("2B", [])
            assert "/ID" in pdf.trailer
            assert pdf.Root.OutputIntents[0].DestOutputProfile.N == 3
        assert pdfium.PdfDocument(path)[0].get_textpage().get_text_range().count(PHRASE) == 1


def test_every_real_format_looks_the_same_in_its_pdf(corpus, formats):
    assert formats.summary["without_pdf"] == {}
    for page in formats.pages:
        source, result = (
            corpus / "formats" / page["file"],
            formats.out / "pdf" / f"{page['file']}.pdf",
        )
        if page["status"] != "failed" and page["page"] == "1":
            with source.open("rb") as one, result.open("rb") as other:
                looks = [
                    Image.fromarray(draw(open_document(f), 1).pixels).resize(
                        (40, 40), Image.Resampling.BOX
                    )
                    for f in (one, other)
                ]
            assert np.abs(np.subtract(*looks, dtype=float)).mean() < (
                12 if "cmyk" in source.name else 3
            ), source.name
            if source.suffix == ".pdf":
                assert image_streams(result) == image_streams(source)


def test_text_adds_little(sample):
    name = "harbour/annual-report.pdf"
    assert (sample.out / "pdf" / f"{name}.pdf").stat().st_size - (
        SAMPLE / name
    ).stat().st_size < 3 * 6000


def test_the_font_keeps_any_character():
    pdf, word = pikepdf.new(), "ſἄ档𝔄ő"
    page, font = pdf.add_blank_page(), InvisibleFont(pdf)
    page.add_resource(font.font, pikepdf.Name.Font, pikepdf.Name.F)
    page.Contents = pdf.make_stream(
        f"BT 3 Tr /F 12 Tf 50 50 Td <{font.encode(word, 3)[0]}> Tj ET".encode()
    )
    font.finish()
    pdf.save(stream := io.BytesIO())
    assert re.sub(r"\s", "", pdfium.PdfDocument(stream)[0].get_textpage().get_text_range()) == word
