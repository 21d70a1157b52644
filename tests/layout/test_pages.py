"""Whole pages, from pixels to text."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from patrec_dask.page import Finding, RegionKind, Scan, Status
from patrec_dask.recognise.page import recognise
from patrec_dask.settings import Cleaning, Layout, Recognition
from tests.pages import errors, page_of, paper, prose, read, speckled, write
from tests.test_settings import TABLES

LINES = prose(10)
PAGE = page_of(LINES)


def kinds(page):
    return [RegionKind(kind) for kind in page.regions["kind"]]


def turned(page, degrees):
    return page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)


def curved(page):
    pixels = np.array(page)
    for x in range(page.width):
        pixels[:, x] = np.roll(pixels[:, x], round(36 * (x / page.width) ** 3))
    return Image.fromarray(pixels)


CHANGES = {
    "plain": lambda page: page,
    "quarter turn": lambda page: turned(page, 90),
    "upside down": lambda page: turned(page, 180),
    "three quarters and askew": lambda page: turned(page, 274),
    "askew": lambda page: turned(page, -10),
    "curved": curved,
    "tiny": lambda page: page.resize(
        (page.width * 2 // 5, page.height * 2 // 5), Image.Resampling.LANCZOS
    ),
    "huge": lambda page: page.resize((page.width * 4, page.height * 4)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_text_is_read_and_its_boxes_hold_the_ink(change):
    image = CHANGES[change](PAGE)
    page, ink = read(image), np.asarray(image) < 128
    assert errors(LINES, page.text) < 1
    covered = np.zeros_like(ink)
    for x, y, width, height in (word.box for word in page.words):
        assert ink[y : y + height, x : x + width].any()
        covered[max(0, y - 2) : y + height + 2, max(0, x - 2) : x + width + 2] = True
    assert (ink & covered).sum() > 0.985 * ink.sum()


@pytest.mark.parametrize(
    ("model", "name", "method"),
    [
        (model, name, method)
        for (model, name), table in TABLES.items()
        if model in (Cleaning, Layout)
        for method in table
    ],
)
def test_every_method_reads_a_clean_page(model, name, method):
    image = turned(write(paper(1700, 900), LINES[:8], size=60), 2).convert("RGB")
    settings = Recognition(**{model.__name__.lower(): model(**{name: method})})
    page = recognise(Scan(np.asarray(image)), settings).page
    assert errors(LINES[:8], page.text) < (12 if name in ("glyphs", "strokes", "words") else 2)


@pytest.mark.parametrize(("squash", "dpi"), [(2, (204, 98)), (1, (204, 98)), (1, (1, 1))])
def test_oblong_pixels_and_false_tags(squash, dpi):
    scan = Scan(np.asarray(PAGE.resize((PAGE.width, PAGE.height // squash))), dpi)
    assert errors(LINES, recognise(scan, Recognition()).page.text) < 1


def test_a_negative():
    assert errors(LINES, read(ImageOps.invert(PAGE)).text) < 1


def test_a_black_band_with_white_writing():
    image = write(paper(1100, 760), LINES, y=200)
    ImageDraw.Draw(image).rectangle((70, 60, 1000, 140), 0)
    write(image, ["Harbour works and charges"], 110, 76, size=42, fill=255)
    assert errors(["Harbour works and charges", *LINES], read(image).text) < 1


def test_columns_between_a_heading_and_a_closing_paragraph():
    left, right, closing = prose(11, 26), prose(9, 26, start=70), prose(3, 62, start=150)
    image = write(paper(1300, 1150), ["The harbour and the outer pier"], 200, 50, size=60)
    write(write(write(image, left, 80, 180), right, 680, 180), closing, 80, 790)
    page = read(write(image, ["17"], 620, 1050))
    assert errors(["The harbour and the outer pier", *left, *right, *closing, "17"], page.text) < 1
    assert kinds(page)[0] is RegionKind.HEADING
    assert kinds(page)[-1] is RegionKind.PAGE_NUMBER


def test_a_spread_is_read_page_by_page_with_its_heads():
    left, right = ["Repairs", *prose(9, 36)], ["Soundings", *prose(9, 36, start=90)]
    assert errors(left + right, read(write(write(paper(1900, 700), left), right, 1100)).text) < 1


@pytest.mark.parametrize("is_ruled", [False, True])
def test_a_table_is_read_row_by_row(is_ruled):
    rows = [
        ("Coal", "412", "tons"),
        ("Timber", "96", "loads"),
        ("Barley", "230", "sacks"),
        ("Slates", "58", "crates"),
        ("Herring", "734", "casks"),
        ("Cement", "86", "casks"),
    ]
    image = paper(1100, 560)
    for column, cells in enumerate(zip(*rows, strict=True)):
        write(image, cells, 100 + 300 * column, leading=1.8)
        for row in range(len(rows) * is_ruled):
            ImageDraw.Draw(image).rectangle(
                (80 + 300 * column, 60 + 65 * row, 380 + 300 * column, 125 + 65 * row), None, 0, 2
            )
    page = read(image)
    assert page.text.splitlines() == [" ".join(row) for row in rows]
    assert kinds(page) == [RegionKind.TABLE]


def test_marginal_notes_do_not_enter_the_lines_beside_them():
    note = ["Cost of", "the new", "granite", "facing"]
    page = read(write(page_of(LINES, 1300), note, 1020, 190, size=25))
    assert errors(LINES + note, page.text) < 1.5
    assert kinds(page)[-1] is RegionKind.MARGINALIA


def test_a_picture_is_a_region_with_a_caption():
    image = write(
        write(paper(1100, 1150), LINES[:6]), ["The outer pier at low water"], 330, 1000, size=30
    )
    blobs = Image.fromarray(np.random.default_rng(0).integers(0, 200, (40, 50), np.uint8)).resize(
        (640, 520)
    )
    image.paste(blobs.convert("1"), (200, 450))
    page = read(image)
    assert errors([*LINES[:6], "The outer pier at low water"], page.text) < 1
    assert kinds(page)[-2:] == [RegionKind.CAPTION, RegionKind.PICTURE]


def test_the_dots_of_a_half_tone_are_not_letters():
    y, x = np.indices((1000, 1000))
    image = write(paper(1200, 1500), LINES[:6])
    image.paste(Image.fromarray(np.sin(x / 1.5) * np.sin(y / 1.5) < 0.2 + y / 2000), (80, 430))
    page = read(image)
    assert errors(LINES[:6], page.text) < 1
    assert kinds(page)[-1] is RegionKind.PICTURE


def test_a_drop_capital_starts_its_word():
    image = write(
        paper(1200, 560),
        ["epairs began on the third of April and", "were finished before the herring season."],
        175,
    )
    write(write(image, LINES[:6], 80, 171), ["R"], 70, 46, size=126)
    assert read(image).text.startswith("Repairs began")


def test_borders_punch_holes_and_underlines_are_not_read():
    image = write(paper(1300, 800), LINES, 200, 120)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 1299, 799), None, 0, 40)
    draw.line((200, 160, 700, 160), 0, 3)
    for y in (220, 480):
        draw.ellipse((90, y, 150, y + 60), 0)
    assert errors(LINES, read(image).text) < 1


def show_through(contrast=50):
    return (
        ImageOps.mirror(PAGE)
        .filter(ImageFilter.GaussianBlur(1.5))
        .point(lambda v: 225 - contrast + v * contrast // 255)
    )


@pytest.mark.parametrize(
    "make",
    [
        paper,
        lambda: speckled(paper(2000, 2800)),
        show_through,
        lambda: show_through(120),
        lambda: paper(1, 1),
    ],
)
def test_pages_with_nothing_on_them_are_blank(make):
    page = read(make())
    assert (page.status, page.text) == (Status.BLANK, "")


@pytest.mark.parametrize(
    "background",
    [lambda: paper(2000, 2800), lambda: speckled(paper(2000, 2800), 400), show_through],
)
def test_a_page_with_three_words_keeps_all_three(background):
    assert read(write(background(), ["For my mother"], 400, 590, size=44)).text == "For my mother\n"


def test_ink_without_text_is_flagged():
    image = paper()
    ImageDraw.Draw(image).ellipse((300, 200, 900, 520), 0)
    page = read(image)
    assert (page.status, page.finding, page.text) == (Status.READ, Finding.NO_TEXT, "")


def test_pale_handwriting_is_not_blank(corpus):
    page = Image.open(corpus / "pages" / "handwriting" / "tessier-002.jpg").convert("L")
    assert read(page.point(lambda level: 175 + level * 70 // 255)).finding is not Finding.NONE


def test_lines_that_are_left_out_are_owned_up_to():
    image = write(paper(1100, 1000), LINES)
    image.paste(ImageOps.flip(page_of(prose(5, 22, start=30), 600)), (0, 600))
    page = read(image)
    assert page.finding is Finding.PARTLY_READ or len(page.text_lines) >= 14


def test_small_capitals_are_lower_case():
    image = write(page_of(LINES[:4]), ["H"], 80, 272, size=40)
    assert "Harbour" in read(write(image, ["ARBOUR"], 109, 283, size=29)).text


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("books-en", 1),
        ("fraktur", 1.5),
        ("typescript-en", 1.5),
        ("magazine-en", 6),
        ("newspaper", 7),
    ],
)
def test_real_pages(corpus, name, limit):
    truth = sorted((corpus / "pages" / name).glob("*.gt.txt"))[1]
    (scan,) = (
        p
        for p in truth.parent.glob(truth.name.replace(".gt.txt", ".*"))
        if p.suffix not in (".txt", ".xml")
    )
    assert errors(truth.read_text(), read(Image.open(scan).convert("L")).text) < limit


@pytest.mark.parametrize("scan", ["greek/zonaras-0012.tif", "handwriting/tessier-002.jpg"])
def test_an_unknown_script_is_recognised_as_that(corpus, scan):
    assert read(Image.open(corpus / "pages" / scan).convert("L")).finding is Finding.UNKNOWN_SCRIPT


def test_a_page_with_nothing_but_a_dash_has_no_text():
    page = paper(90, 44)
    page.paste(0, (20, 20, 70, 23))
    assert read(page).text == ""
