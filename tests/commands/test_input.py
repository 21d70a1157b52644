"""Every kind of file and name that an archive holds."""

import csv
import io
import os
import struct
import unicodedata
import zipfile
import zlib

import pikepdf
import pytest
from PIL import Image

import patrec_dask
from patrec_dask.archive import limits
from patrec_dask.archive.listing import Archive
from patrec_dask.errors import UnreadableError
from tests.conftest import program
from tests.pages import SAMPLE, errors, page_of, paper, prose, save_page, small_archive

LINES = prose(3)
# Lettered by hand, or in a script that the reader does not know.
NOT_PRINTED_LATIN = ("CUBICLES MAKE", "ТЕОДОР МОММЗЕН")


def test_every_format_has_its_outcome(corpus, formats):
    assert formats.status == 3
    missed = []
    for row in csv.DictReader(
        (corpus / "formats" / "expected.tsv").open(encoding="utf-8"), delimiter="\t"
    ):
        pages = [page for page in formats.pages if page["file"] == row["file"]]
        if row["outcome"].startswith("refuse: "):
            assert [page["status"] for page in pages] == ["failed"]
            assert row["outcome"].removeprefix("refuse: ") in pages[0]["reason"]
            continue
        assert [page["status"] != "failed" for page in pages] == [True] * int(row["pages"]), row[
            "file"
        ]
        if row["phrase"] not in NOT_PRINTED_LATIN and row["phrase"] not in " ".join(
            formats.text(row["file"]).replace("ſ", "s").split()
        ):
            missed.append(row["file"])
    # Not yet found: white letters on a photograph of gravel, and one italic C that is read as O.
    assert set(missed) <= {"exif8-photo.jpg", "made-page.pbm"}


def test_awkward_names_and_side_files(run, tmp_path):
    archive = tmp_path / "archive"
    names = [
        *(unicodedata.normalize(form, "Förmlich.tif") for form in ("NFC", "NFD")),
        *("档案 1.png", "a&b's [1].png", "SCAN.TIF", "p1.tif", "p1.png", "p2.png", "p10.png"),
        *(
            "really-a-png.jpg",
            os.fsdecode(b"caf\xe9.png"),
            "=1+1.png",
            "line\nbreak<b>.png",
            "00000001",
        ),
    ]
    for name in (*names, "@eaDir/p1.png", "x" * 251 + ".png"):
        save_page(archive / name, LINES, format="TIFF" if name.lower().endswith(".tif") else "PNG")
    for name in ("._p1.tif", "Thumbs.db", "p1.txt", "p1.xml"):
        (archive / name).write_text("not a scan")
    (archive / "loop").symlink_to(archive)
    os.mkfifo(archive / "pipe.png")

    for _ in range(2):  # the second time, OUT lies in the archive with a PDF of every page
        finished = run(archive, archive / "out", "--export", "txt,pdf,alto,hocr")
        assert (finished.status, finished.summary["pages"]["found"]) == (0, len(names) + 1)
    assert all(errors(LINES, finished.text(name)) < 1 for name in names)
    assert finished.summary["passed_over"] == {
        ".db": 1,
        ".txt": 1,
        ".xml": 1,
        "hidden": 2,
        "not a file": 1,
    }
    listed = [page["file"] for page in finished.pages]
    assert listed.index("p2.png") < listed.index("p10.png")
    assert {"'=1+1.png", "caf\\xe9.png"} <= set(listed)
    assert "break<b>" not in (archive / "out" / "report.html").read_text()


def test_a_zip_is_an_archive_and_cannot_write_outside(run, tmp_path):
    with zipfile.ZipFile(tmp_path / "scans.ZIP", "w", zipfile.ZIP_DEFLATED) as bundle:
        for name in ("box/a.png", "../../escape.png", "/absolute.png", "__MACOSX/box/._a.png"):
            bundle.writestr(name, save_page(tmp_path / "a.png", LINES).read_bytes())
    finished = run(tmp_path / "scans.ZIP", tmp_path / "deep" / "out")
    assert [page["file"] for page in finished.pages] == [
        "__/__/escape.png",
        "absolute.png",
        "box/a.png",
    ]
    assert all(path.is_relative_to(finished.out / "txt") for path in tmp_path.rglob("*.txt"))


def test_one_long_file_is_an_archive_and_spreads_over_shards(run, tmp_path):
    finished = run(SAMPLE / "harbour" / "annual-report.pdf", tmp_path / "out")
    assert finished.text("annual-report.pdf").count("\f") == 2
    assert len(list((tmp_path / "out" / "store.zarr" / "shards").glob("*/"))) == 3


def test_patterns_choose_files_and_folders(tmp_path):
    for name in ("a/1.TIF", "a/drafts/2.tif", "b/3.tif", "b/4 [old].png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def listed(*patterns):
        return [file.path for file in Archive(tmp_path).list(*patterns).files]

    assert listed(["*.tif"], ["drafts"]) == ["a/1.TIF", "b/3.tif"]
    assert listed(["b/"], ["4 [old].png"]) == ["b/3.tif"]
    assert listed(["a/**/*.tif"]) == ["a/1.TIF", "a/drafts/2.tif"]


def png_header(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n\0\0\0\r"
        + header
        + struct.pack(">I", zlib.crc32(header))
        + b"\0\0\0\0IDAT"
    )


def test_each_bad_file_fails_alone_with_its_cause(run, tmp_path):
    archive = small_archive(tmp_path / "archive", 1)
    (archive / "empty.tif").touch()
    (archive / "words.png").write_text("no picture")
    (archive / "huge.png").write_bytes(png_header(100_000))
    (archive / "damaged.pdf").write_bytes(b"%PDF-1.4\nnothing")
    (archive / "gone.tif").symlink_to("nowhere")
    jpeg = save_page(archive / "half.jpg", LINES).read_bytes()
    (archive / "half.jpg").write_bytes(jpeg[: len(jpeg) // 2])
    with pikepdf.open(SAMPLE / "harbour" / "annual-report.pdf") as pdf:
        pdf.save(
            archive / "locked.pdf", encryption=pikepdf.Encryption(user="secret", owner="secret")
        )
        pdf.save(archive / "restricted.pdf", encryption=pikepdf.Encryption(user="", owner="secret"))
    page_of(LINES).save(
        archive / "book.tif",
        save_all=True,
        append_images=[page_of(LINES)] * 2,
        compression="tiff_adobe_deflate",
    )
    with Image.open(archive / "book.tif") as book, (archive / "book.tif").open("r+b") as file:
        book.seek(1)
        file.seek(book.tag_v2[273][0])
        file.write(b"\xff" * 200)

    finished = run(archive, tmp_path / "out", "--export", "txt,pdf")
    reasons = {
        (page["file"], page["page"]): page["reason"]
        for page in finished.pages
        if page["status"] == "failed"
    }
    causes = {
        "empty.tif": "empty",
        "words.png": "not an image",
        "huge.png": "past the limit",
        "damaged.pdf": "damaged PDF",
        "gone.tif": "No such file",
        "half.jpg": "truncated",
        "locked.pdf": "password required",
    }
    assert reasons.keys() == {("book.tif", "2"), *((file, "1") for file in causes)}
    assert [file for file, cause in causes.items() if cause not in reasons[file, "1"]] == []
    assert finished.status == 3
    assert finished.summary["pages"] == {
        "found": 14,
        "read": 6,
        "blank": 0,
        "failed": 8,
        "reused": 0,
        "waiting": 0,
    }
    assert [bool(text) for text in finished.text("book.tif").split("\f")] == [True, False, True]
    assert len(pikepdf.open(finished.out / "pdf" / "book.tif.pdf").pages) == 3
    assert pikepdf.open(finished.out / "pdf" / "restricted.pdf.pdf").is_encrypted


def test_the_limits_let_large_real_things_through():
    limits.check_pixels(23 * 600, 33 * 600)
    limits.check_pages(7000)
    with pytest.raises(UnreadableError, match="split it"):
        limits.check_pages(limits.MAX_PAGES + 1)


def test_a_zip_bomb_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("a.tif", bytes(2000))
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(UnreadableError, match="unpacks to 2,000 bytes"):
        Archive(tmp_path / "a.zip").open("a.tif").__enter__()


def pdf_with_text(path, image, operators):
    image.save(stream := io.BytesIO(), "PDF", resolution=200)
    with pikepdf.open(stream) as pdf:
        font = pikepdf.Dictionary(
            Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica
        )
        pdf.pages[0].add_resource(font, pikepdf.Name.Font, pikepdf.Name.F)
        scan = pdf.pages[0].Contents.read_bytes()
        pdf.pages[0].Contents = pdf.make_stream(operators.replace(b"SCAN", scan))
        pdf.save(path)
    return path


@pytest.mark.parametrize(
    ("operators", "words"),
    [
        (b"BT /F 9 Tf 30 60 Td (Ill1 0O kept exactly) Tj ET", ["Ill1 0O kept exactly"]),
        (b"SCAN BT /F 9 Tf 30 4 Td (Received 1998) Tj ET", [*LINES, "Received 1998"]),
        (b"SCAN BT 3 Tr /F 30 Tf 30 60 Td (stale rubbish from long ago) Tj ET", LINES),
        (b"BT /F 30 Tf 30 60 Td (stale rubbish under the scan) Tj ET SCAN", LINES),
    ],
    ids=["born digital", "stamped", "old hidden layer", "old buried layer"],
)
def test_which_text_a_pdf_page_gives(tmp_path, operators, words):
    assert (
        errors(
            words, patrec_dask.read(pdf_with_text(tmp_path / "a.pdf", page_of(LINES), operators))
        )
        < 1
    )


def test_text_drawn_as_curves_is_read(tmp_path):
    ink = page_of(LINES).point(lambda level: level < 128)
    pixels = ink.load()
    dots = "".join(
        f"{x} {ink.height - y} 1 1 re "
        for y in range(ink.height)
        for x in range(ink.width)
        if pixels[x, y]
    )
    path = pdf_with_text(
        tmp_path / "a.pdf", paper(*ink.size), f"0.36 0 0 0.36 0 0 cm {dots}f".encode()
    )
    assert errors(LINES, patrec_dask.read(path)) < 2


def test_djvu_names_its_package_where_that_is_missing(tmp_path, monkeypatch):
    program("ddjvu")
    (tmp_path / "a.djvu").write_bytes(b"AT&TFORM")
    with pytest.raises(UnreadableError, match="damaged DjVu"):
        patrec_dask.read(tmp_path / "a.djvu")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnreadableError, match="djvulibre-bin"):
        patrec_dask.read(tmp_path / "a.djvu")
