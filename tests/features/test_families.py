"""Each family against an independent library, or on a shape whose values are plain to see."""

from math import factorial

import cv2
import numpy as np
import pytest
from scipy import fft, ndimage
from skimage import feature, measure, transform

from patrec_dask.features import FAMILIES, normalise
from patrec_dask.features.edges import SOFT_ZONES
from patrec_dask.features.transforms import hu_invariants, normalised_moments
from patrec_dask.imaging.strokes import shear, stroke_width
from patrec_dask.settings import Normalisation
from tests.glyphs import glyph, glyphs

R = glyph("R", weight=1)


def values(family, picture):
    return dict(zip(FAMILIES[family].columns, FAMILIES[family](picture[None])[0], strict=True))


def row(family, picture):
    return FAMILIES[family](picture[None])[0]


def drawn(*blocks):
    picture = np.zeros((32, 32), np.uint8)
    for block in blocks:
        picture[block] = 255
    return picture


BLOCK = drawn(np.s_[4:12, 10:26])
RING = drawn(np.s_[8:24, 8:24]) - drawn(np.s_[12:20, 12:20])


@pytest.mark.parametrize("name", FAMILIES)
def test_a_glyph_is_described_alike_in_any_batch_and_within_bounds(name):
    noise = np.random.default_rng(0).integers(0, 256, (1, 32, 32), np.uint8)
    batch = np.concatenate(
        [glyphs(each=28)[0], [drawn(), drawn(np.s_[:]), drawn(np.s_[0, 0])], noise]
    )
    family = FAMILIES[name]
    together = family(batch)
    assert len(set(family.columns)) == together.shape[1]
    assert family.lowest - 1e-4 <= together.min() <= together.max() <= 1 + 1e-4
    for place in (0, 130, 140, 141, 142):
        assert np.allclose(together[place], row(name, batch[place]), atol=2e-3)
    assert family.in_bytes(batch[:0]).shape == (0, len(family.columns))


def test_the_papers_counts():
    counts = {
        "zones": 25,
        "mass-profiles": 40,
        "vamvakas-65": 65,
        "vamvakas-325": 325,
        "kavallieratou": 280,
        "uci-letter": 16,
        "zernike-magnitude": 135,
        "zernike-real": 135,
        "zernike": 270,
        "glcm": 36,
        "edms": 18,
        "glcm-edms": 54,
        "loci": 81,
    }
    assert {name: len(FAMILIES[name].columns) for name in counts} == counts


def test_pixels_zones_and_projections():
    assert np.allclose(row("pixels", R), R.ravel() / 255)
    assert np.allclose(row("zones", R), transform.resize_local_mean(R, (5, 5)).ravel(), atol=1e-5)
    assert np.allclose(row("projections", R), np.append(R.mean(1), R.mean(0)) / 255, atol=1e-5)


@pytest.mark.parametrize("name", ["sobel", "roberts"])
def test_gradient_histograms_agree_with_scipy(name):
    ink = np.pad(R / 255, 1)
    across, down = ndimage.sobel(ink, 1) / 4, ndimage.sobel(ink, 0) / 4
    if name == "roberts":
        below = np.roll(ink, -1, 0)
        across, down = (np.roll(below, -1, 1) - ink) / 1.5, (below - np.roll(ink, -1, 1)) / 1.5
    turns = np.arctan2(down, across)[1:-1, 1:-1, None] * 6 / np.pi
    planes = np.hypot(across, down)[1:-1, 1:-1, None] * (
        1 - np.abs((turns - np.arange(12) + 6) % 12 - 6)
    ).clip(0)
    expected = np.einsum("yr,xc,yxd->rcd", SOFT_ZONES, SOFT_ZONES, planes)
    assert np.allclose(row(name, R) ** 2, expected.ravel(), atol=2e-3)


def test_kirsch_and_robinson_agree_with_the_printed_masks():
    def response(mask):
        return ndimage.correlate(R / 255, np.array(mask, float), mode="constant")

    north = np.array([[5, 5, 5], [-3, 0, -3], [-3, -3, -3]])
    level = np.maximum(abs(response(north)), abs(response(north[::-1]))) / 15
    assert np.allclose(
        row("kirsch", R)[:36] ** 2, (SOFT_ZONES.T @ level @ SOFT_ZONES).ravel(), atol=1e-4
    )
    masks = [[1, 2, 1], [0, 0, 0], [-1, -2, -1]], [[2, 1, 0], [1, 0, -1], [0, -1, -2]]
    strongest = np.max([response(np.rot90(mask, turn)) for mask in masks for turn in range(4)], 0)
    assert np.allclose(row("robinson", R), strongest.ravel() / 4, atol=1e-5)


def test_what_lines_meet_in_a_block():
    seen = values("profiles", BLOCK)
    assert [
        32 * seen[f"profile-{side}"]
        for side in ("left-5", "right-5", "top-10", "bottom-10", "left-20")
    ] == [10, 6, 4, 20, 32]
    assert 32 * values("distances", BLOCK)["distance-left-1"] == 10
    assert 32 * values("mass-profiles", BLOCK)["mass-profile-left-2"] == pytest.approx(8)
    assert 32 * values("vamvakas-325", BLOCK)["fine-profile-top-20"] == pytest.approx(4)
    assert np.array_equal(
        row("vamvakas-65", R), np.append(row("zones", R), row("mass-profiles", R))
    )
    crossed = values("crossings", RING)
    assert [round(6 * crossed[f"crossings-row-{y}"]) for y in (2, 9, 15)] == [0, 1, 2]
    spokes = values("kavallieratou", RING)
    assert [16 * spokes[f"radial-{kind}-90"] for kind in ("ink", "in-out", "out-in")] == [4, 5, 8]


def test_loci_have_the_codes_of_the_slides():
    def around(below, left, above, right):
        offsets = [
            (4 * n * y, 4 * n * x)
            for count, y, x in ((below, 1, 0), (left, 0, -1), (above, -1, 0), (right, 0, 1))
            for n in range(1, count + 1)
        ]
        return drawn(*((16 + y, 16 + x) for y, x in offsets))

    assert row("loci", around(1, 0, 2, 2))[35] == 1 / 32
    assert row("extended-loci", around(1, 3, 0, 3))[87] == 1 / 32
    assert values("loci", RING)["loci-1-1-1-1"] ** 2 == 64 / 1024


def test_the_attributes_of_uci_letter():
    seen = values("uci-letter", BLOCK)
    assert [32 * seen[name] for name in ("x-box", "y-box", "width", "high")] == [18, 24, 16, 8]
    assert (seen["onpix"], seen["x-bar"], seen["xybar"]) == (1 / 8, 0.5, 0.5)
    assert (seen["x2bar"], seen["x-ege"]) == pytest.approx((1 / 3, 1 / 6), abs=0.01)
    assert (
        values("uci-letter", glyph("/"))["xybar"]
        > 0.6
        > 0.45
        > values("uci-letter", glyph("L"))["x-bar"]
    )


def test_a_walk_around_a_block():
    codes = row("chain-codes", BLOCK) * 44
    assert np.allclose(codes, [15, 0, 7, 0, 15, 0, 7, 0, 40, 0, 4, 0, 0, 0, 0, 0])
    steps = (row("contour-directions", BLOCK) ** 2 * 24).reshape(4, 4, 8)
    assert np.allclose(steps.sum(axis=(0, 1)), codes[:8])
    assert steps[0, 2, 4] == pytest.approx(8)  # westwards along the top
    edges = values("contour-profiles", BLOCK)
    assert (32 * edges["left-out-3"], 32 * edges["right-out-3"]) == (10, 6)
    assert edges["left-in-5"] > edges["left-out-5"]  # the foot belongs to the left half


def test_fourier_terms_of_a_circle_and_of_a_turned_letter():
    disc = cv2.circle(drawn(), (16, 16), 12, 255, -1)
    assert values("fourier", disc)["fourier-size--1"] > 0.999
    assert np.allclose(row("fourier", R)[:20], row("fourier", np.rot90(R))[:20], atol=0.02)


def test_skeletons_ends_joints_loops_and_dots():
    def counts(picture):
        seen = values("structure", picture)
        return [
            round(8 * seen[name]) for name in ("loops", "ends-all", "branches-all", "crosses-all")
        ]

    tee, plus = drawn(np.s_[5, 4:27], np.s_[5:28, 15]), drawn(np.s_[15, 4:27], np.s_[4:27, 15])
    assert [counts(p) for p in (RING, tee, plus)] == [[1, 0, 0, 0], [0, 3, 1, 0], [0, 4, 0, 1]]
    assert counts(glyph("B", weight=1))[0] == 1 - measure.euler_number(glyph("B", weight=1) > 127)
    assert values("structure", BLOCK)["aspect"] == pytest.approx(2 / 3)
    lengths = (row("skeleton-directions", tee) ** 2 * 16).reshape(4, -1).sum(axis=1)
    assert lengths[[0, 2]] == pytest.approx([22, 22], abs=2)
    dotted = drawn(np.s_[14:20, 4:28], np.s_[4:7, 8:11], np.s_[4:7, 14:17], np.s_[25:28, 14:17])
    assert [*row("dots", dotted)[:3] * 4] == [2, 0, 1]


def test_moments_agree_with_scikit_image():
    theirs = measure.moments_normalized(measure.moments_central(R / 255, order=4), 4)
    assert np.arctanh(values("moments", R)["moment-y3-x1"]) == pytest.approx(theirs[3, 1], abs=1e-5)
    ours = hu_invariants(normalised_moments(R[None]))[:, 0]
    assert np.allclose(ours, measure.moments_hu(theirs[:4, :4].copy()), rtol=0.01, atol=0)
    assert np.allclose(row("hu", R), row("hu", np.roll(np.rot90(R), 2, 0)), atol=1e-3)


@pytest.mark.parametrize(("n", "m"), [(1, 1), (4, -2), (9, 3), (15, 1)])
def test_zernike_follows_the_slides_formula(n, m):
    y, x = (np.indices((32, 32)) - 15.5) / (16 * 2**0.5)
    up, down = (n + abs(m)) // 2, (n - abs(m)) // 2
    radial = sum(
        (-1) ** s
        * np.hypot(x, y) ** (n - 2 * s)
        * factorial(n - s)
        / (factorial(s) * factorial(up - s) * factorial(down - s))
        for s in range(down + 1)
    )
    moment = (n + 1) / np.pi * (R / 255 * radial * np.exp(-1j * m * np.arctan2(y, x))).sum() / 512
    assert values("zernike-real", R)[f"zernike-real-{n},{m}"] == pytest.approx(
        moment.real, abs=1e-5
    )
    assert values("zernike", R)[f"zernike-imaginary-{n},{m}"] == pytest.approx(
        moment.imag, abs=1e-5
    )
    assert values("zernike-magnitude", np.rot90(R))[f"zernike-size-{n},{m}"] == pytest.approx(
        abs(moment), abs=1e-5
    )


def test_cosines_and_wavelets():
    assert np.allclose(
        row("dct", R), fft.dctn(R / 255, norm="ortho")[:9, :9].ravel() / 32, atol=1e-5
    )
    left_half = values("wavelets", drawn(np.s_[:, :16]))
    assert {name: round(x, 3) for name, x in left_half.items() if abs(x) > 1e-4} == {
        "haar-0-0": 0.5,
        "haar-0-1": 0.5,
    }
    halved = measure.block_reduce(R / 255, 2, np.mean)
    assert (row("wavelets", R) ** 2).sum() == pytest.approx((halved**2).mean(), rel=1e-4)


def test_glcm_agrees_with_scikit_image():
    pairs = feature.graycomatrix(R >> 5, [1], np.radians([0, -45, -90, -135]), 8, True, True)
    scales = {
        "ASM": 1,
        "entropy": np.log(64),
        None: 1,
        "contrast": 49,
        "correlation": 1,
        "homogeneity": 1,
        "mean": 7,
        "variance": 3.5**2,
        "energy": 1,
    }
    for ours, (name, scale) in zip(row("glcm", R).reshape(9, 4), scales.items(), strict=True):
        theirs = feature.graycoprops(pairs, name) if name else pairs.max(axis=(0, 1))
        assert np.allclose(ours * scale, theirs[0], atol=1e-4), name


def test_edms_of_a_block():
    """Its 44 edge pixels have 30 neighbours eastwards, 14 northwards, and 2 along each diagonal."""
    seen = values("edms", BLOCK)
    assert (seen["edms-direction"], seen["edms-weight"]) == (0, 44 / 128)
    assert [seen[f"edms-homogeneity-{a}"] * 48 for a in (0, 45, 90, 135)] == pytest.approx(
        [30, 2, 14, 2]
    )
    assert [seen[f"edms-edge-regularity-{a}"] * 44 for a in (0, 180, 90, 270)] == pytest.approx(
        [30, 2, 12, 0]
    )
    assert np.array_equal(row("glcm-edms", R), np.append(row("glcm", R), row("edms", R)))


@pytest.mark.parametrize("size", ["box", "stretch", "moments"])
def test_size_place_and_slant_are_normalised_away(size):
    plain, choices = glyph("H", 40, side=64, weight=1), Normalisation(size=size, slant="moments")
    other = np.roll(shear(glyph("H", 60, side=64, weight=2), 15), 3, 1)
    a, b = normalise(np.array([plain, other]), choices).reshape(2, -1)
    assert np.corrcoef(a, b)[0, 1] > 0.9 > np.corrcoef(plain.ravel(), other.ravel())[0, 1] + 0.5


def test_strokes_are_redrawn_with_one_pen():
    weights = np.array([glyph("H", weight=0), glyph("H", weight=2)])
    light, bold = (stroke_width(p > 127) for p in normalise(weights, Normalisation(strokes="even")))
    assert bold == pytest.approx(light, rel=0.1)
    assert stroke_width(normalise(weights, Normalisation(strokes="thin"))[1] > 127) < 1.2
