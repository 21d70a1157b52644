from random import Random
from typing import get_args

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, signal
from skimage.feature import match_template

from benchmarks import stamps
from patrec_dask.imaging.edges import FREI_CHEN
from patrec_dask.matching.finder import Finder, flexible, usual_threshold
from patrec_dask.matching.keypoints import DETECTORS
from patrec_dask.matching.mark import Mark
from patrec_dask.matching.templates import MEASURES, VIEWS
from patrec_dask.settings import Search
from patrec_dask.settings.search import Detector, Measure
from tests.pages import page_of, paper, prose

pytestmark = pytest.mark.usefixtures("dejavu")


def mark_of(stamp):
    return Mark.of(np.asarray(stamps.on_paper(stamp)))


def found(mark, page, **search):
    places = Finder(mark, Search(**search)).places(np.asarray(page), usual_threshold(mark))
    return [(x, y, x + width, y + height) for _, (x, y, width, height) in places]


def test_the_names_in_the_settings_are_those_in_the_tables():
    assert (get_args(Measure), get_args(Detector)) == ((*MEASURES,), (*DETECTORS,))
    assert get_args(Search.model_fields["on"].annotation) == (*VIEWS,)


def test_each_measure_agrees_with_its_definition():
    page = ndimage.gaussian_filter(np.random.default_rng(0).random((40, 50), np.float32), 1)
    page = (page > 0.5).astype(np.float32)
    template, whole = page[10:21, 20:31].copy(), np.ones((11, 11), np.float32)
    fits = {name: measure(page, template, whole) for name, measure in MEASURES.items()}
    assert {np.unravel_index(fit.argmax(), (30, 40)) for fit in fits.values()} == {(10, 20)}

    differences = np.lib.stride_tricks.sliding_window_view(page, (11, 11)) - template
    assert np.allclose(-fits["sad"], np.abs(differences).mean(axis=(2, 3)), atol=1e-5)
    assert np.allclose(fits["rms"] ** 2, (differences**2).mean(axis=(2, 3)), atol=1e-4)
    assert np.allclose(fits["correlation"], match_template(page, template), atol=1e-3)
    for name in ("inner-product", "matched-filter", "joint-transform"):
        assert np.allclose(
            fits[name], signal.correlate(page, template - template.mean(), "valid"), atol=0.01
        )
    exact = ndimage.binary_hit_or_miss(page, template, 1 - template)[5:-5, 5:-5]
    assert np.array_equal(fits["hit-or-miss"] > 0.999, exact)
    sharpness = {name: fit.max() / fit.std() for name, fit in fits.items()}
    assert sharpness["phase-only"] > sharpness["matched-filter"]


def test_frei_and_chens_edge_masks_are_orthonormal():
    assert np.allclose(np.einsum("aij,bij->ab", FREI_CHEN, FREI_CHEN), np.eye(4))


@pytest.mark.parametrize("draw", [stamps.round_stamp, stamps.oblong_stamp, stamps.signature])
def test_a_mark_is_found_turned_resized_part_hidden_and_over_print(draw):
    mark, random = mark_of(draw()), Random(0)
    for _ in range(4):
        page = page_of(prose(20))
        box = stamps.press(page, draw(), random)
        assert [stamps.overlap(box, own) > 0.9 for own in found(mark, page)] == [True]


def test_neither_print_nor_another_stamp_of_the_same_make_is_a_hit():
    page = page_of(prose(20))
    stamps.press(page, stamps.round_stamp("STATE LIBRARY OF MAINE * ", "1742"), Random(0), False)
    for own in (page, paper(), paper(3, 2), Image.new("L", (500, 500))):
        assert found(mark_of(stamps.round_stamp()), own) == []


def test_two_on_a_page_and_one_at_twice_the_resolution():
    page, stamp = paper(1500, 900), stamps.round_stamp()
    for place, own in (
        ((40, 60), stamp),
        ((60, 500), stamp.rotate(90)),
        ((600, 100), stamp.resize((660, 660))),
    ):
        page.paste(60, place, own)
    assert sorted((x // 50, y // 50) for x, y, *_ in found(mark_of(stamp), page)) == [
        (0, 1),
        (1, 10),
        (12, 2),
    ]


@pytest.mark.parametrize(
    "search",
    [
        *({"method": name} for name in (*MEASURES, *DETECTORS)),
        *({"method": "correlation", "on": name} for name in VIEWS if name != "grey"),
        {"method": "rms", "pieces": True},
    ],
    ids=str,
)
def test_every_method_finds_a_stamp_beside_print(search):
    page = page_of(prose(4)).crop((0, 0, 700, 700))
    page.paste(255, (0, 300, 700, 700))
    stamp = stamps.round_stamp()
    page.paste(50, (300, 340), stamp.resize((340, 340)).rotate(50, Image.Resampling.BICUBIC))
    (box,) = found(mark_of(stamp), page, **search)
    assert stamps.overlap(box, (307, 347, 633, 673)) > 0.9


def test_examples_with_print_through_them_average_to_a_clean_template():
    random, cuttings = Random(3), []
    for start, degrees in ((0, 0), (40, 70), (80, 200)):
        page = page_of(prose(20, start=start))
        page.paste(0, (200, 200), stamps.round_stamp().rotate(degrees, Image.Resampling.BICUBIC))
        cuttings.append(np.asarray(page.crop((195, 195, 505, 505))))
    one = Mark.of(cuttings[0])
    joined = flexible(one, cuttings[1:])
    assert (one.is_cluttered, joined.is_cluttered) == (True, False)
    page = page_of(prose(20, start=120))
    box = stamps.press(page, stamps.round_stamp(), random)
    assert [stamps.overlap(box, own) > 0.8 for own in found(joined, page)] == [True]


def test_a_light_example_on_dark_is_the_same_mark():
    stamp = np.asarray(stamps.round_stamp())
    assert np.allclose(Mark.of(stamp).ink, Mark.of(~stamp).ink)
    assert Mark.of(np.full((50, 50), 200, np.uint8)) is None
