import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from patrec_dask.imaging import binarise, estimate_skew, strokes, tone
from patrec_dask.imaging.arrays import components, morph, morph_mask
from patrec_dask.imaging.binarisation import BINARISERS
from patrec_dask.imaging.skew import SKEW_ESTIMATES
from tests.pages import page_of, prose

PAGE = page_of(prose(12))
small_shapes = st.tuples(st.integers(1, 14), st.integers(1, 14))


def f_measure(found, truth):
    return 200 * (found & truth).sum() / (found.sum() + truth.sum())


@given(arrays(bool, small_shapes))
def test_components_are_measured_as_opencv_measures_them(mask):
    assert np.array_equal(
        components(mask)[1], cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:]
    )


@given(arrays(np.uint8, small_shapes))
def test_any_array_can_be_binarised_and_has_a_skew(grey):
    assert binarise(grey).shape == grey.shape
    assert abs(estimate_skew(grey)) < 22


@pytest.mark.parametrize("method", BINARISERS)
def test_bare_paper_has_no_ink(method):
    grain = np.random.default_rng(0).normal(200, 3, (300, 300)).astype(np.uint8)
    assert not binarise(grain, method).any()


@pytest.mark.parametrize("method", ["sauvola", "isauvola", "stroke-edges"])
def test_local_methods_see_through_a_shadow(method):
    shadowed = (np.asarray(PAGE) * np.linspace(0.35, 1, PAGE.width)).astype(np.uint8)
    assert f_measure(binarise(shadowed, method), np.asarray(PAGE) < 150) > 88


def test_binarisation_of_real_documents(corpus):
    scores = [
        f_measure(
            binarise(np.asarray(Image.open(str(truth).replace(".gt", "")).convert("L"))),
            np.asarray(Image.open(truth).convert("L")) < 128,
        )
        for truth in (corpus / "binarisation").glob("*.gt.png")
    ]
    assert np.mean(scores) >= 88


@pytest.mark.parametrize("method", SKEW_ESTIMATES)
@pytest.mark.parametrize("degrees", [-13.3, 0, 0.4, 7.7])
def test_skew_is_anticlockwise(method, degrees):
    turned = PAGE.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    assert estimate_skew(np.asarray(turned), method) == pytest.approx(degrees, abs=0.1)


@pytest.mark.parametrize("method", ["upright-elements", "bozinovic-srihari"])
def test_slant_is_measured_and_taken_out(method):
    upright = ~np.asarray(page_of(["minimum height in the mill"]))[66:118]
    leaning = strokes.shear(upright, -15)
    assert strokes.SLANT_ESTIMATES[method](upright > 127) == pytest.approx(0, abs=3)
    assert strokes.SLANT_ESTIMATES[method](leaning > 127) == pytest.approx(15, abs=3.5)


def test_strokes_are_redrawn_with_one_pen():
    ink = np.zeros((60, 200), np.uint8)
    ink[10:19, 10:190] = ink[40:42, 10:190] = 255
    assert np.count_nonzero(strokes.thin(ink)[:, 100]) == 2
    assert np.count_nonzero(strokes.even_strokes(ink)[:, 100]) == 6


def test_a_red_stamp_drops_out_or_turns_black():
    red = np.array([[[250, 40, 40]]], np.uint8)
    assert tone.GREY_CONVERSIONS["lightest"](red) == 250
    assert tone.GREY_CONVERSIONS["darkest"](red) == 40


@pytest.mark.parametrize(
    "operation", [cv2.MORPH_DILATE, cv2.MORPH_ERODE, cv2.MORPH_OPEN, cv2.MORPH_CLOSE]
)
@pytest.mark.parametrize("sides", [(1, 30), (14, 1), (25, 7), (301, 200)])
def test_long_windows_give_what_opencv_gives(operation, sides):
    dense = np.random.default_rng(0).random((200, 90)) > 0.01
    for mask in (dense, ~dense):
        expected = morph(mask.view(np.uint8), operation, *sides)
        assert np.array_equal(morph_mask(mask, operation, *sides), expected)
