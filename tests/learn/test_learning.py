from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.cluster import hierarchy as scipy_hierarchy
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from patrec_dask.features.gradients import COLUMNS, DIRECTIONS, ROWS, _pool, gradients
from patrec_dask.learn.alignment import logical_order, spread
from patrec_dask.learn.clustering import kmeans
from patrec_dask.learn.clustering.hierarchy import LINKAGES, hierarchy
from patrec_dask.learn.clustering.rarity import Rarity
from patrec_dask.learn.corrections import corrected
from patrec_dask.learn.lexicon import build_lexicon, read_word_list, support_for_rivals
from patrec_dask.learn.mixture import fit_part, merge_parts
from patrec_dask.learn.projection import Moments, Projection
from patrec_dask.page import GLYPH, Finding, Page, make_table
from tests.glyphs import blobs


def test_kmeans_in_blocks_ends_where_scikit_learn_does():
    points, _ = blobs()
    start = centres = kmeans.seed_centres(points, 6, seed=0)
    for _ in range(30):
        centres, inertia = kmeans.move_centres(
            centres, [kmeans.tally(b, centres) for b in np.array_split(points, 4)]
        )
    theirs = KMeans(6, init=start, n_init=1, tol=0).fit(points)
    assert np.allclose(centres, theirs.cluster_centers_, atol=1e-3)
    assert inertia == pytest.approx(theirs.inertia_, rel=1e-3)


def test_an_empty_cluster_starts_again_at_a_point():
    points, _ = blobs()
    centres = np.vstack([points[:3], np.full((1, 8), 1e3, np.float32)])
    moved, _ = kmeans.move_centres(centres, [kmeans.tally(points, centres)])
    assert (points == moved[3]).all(axis=1).any()


def test_no_more_centres_than_distinct_points():
    assert len(kmeans.seed_centres(np.repeat(np.eye(3, dtype=np.float32), 20, axis=0), 10, 0)) == 3


def test_rare_shapes_weigh_more():
    points, labels = blobs(3000, 2)
    points = points[(labels == 0) | (np.arange(3000) % 20 == 0)]
    weights = Rarity.of(points, 20, 0)(blobs(3000, 2)[0])
    assert weights[labels == 1].mean() > 4 * weights[labels == 0].mean()


@pytest.mark.parametrize("linkage", LINKAGES)
def test_a_weighted_centre_counts_as_that_many_points(linkage):
    random = np.random.default_rng(1)
    centres, sizes = random.normal(size=(25, 4)), random.integers(1, 6, 25)
    ours = hierarchy(centres, sizes, linkage)
    theirs = scipy_hierarchy.linkage(np.repeat(centres, sizes, axis=0), linkage)
    assert scipy_hierarchy.is_valid_linkage(ours)
    assert np.allclose(ours[:, 2], theirs[-24:, 2])


def test_the_classifier_is_the_same_however_it_is_parted_and_agrees_with_lda():
    points, labels = blobs(spread=3)
    names = np.array(list("abcdef"))[labels]
    whole = merge_parts([fit_part(points, labels, names)])
    parted = merge_parts([fit_part(points[n::3], labels[n::3], names[n::3]) for n in range(3)])
    assert np.allclose(whole.weights, parted.weights, atol=1e-5)
    assert (
        whole.predict(points) == LinearDiscriminantAnalysis().fit(points, names).predict(points)
    ).mean() > 0.95


def test_gradients_add_up_to_those_of_scipy():
    pictures = np.zeros((1, 32, 32), np.uint8)
    pictures[0, 8:25, 11:20] = np.random.default_rng(0).integers(0, 4, (17, 9)) * 85
    _pool(pictures, sums := np.zeros((1, ROWS + 2, COLUMNS + 2, DIRECTIONS), np.float32))
    across = sums.sum(axis=(0, 1, 2)) @ np.abs(np.cos(np.arange(8) * np.pi / 4))
    assert across == pytest.approx(
        np.abs(ndimage.sobel(pictures[0].astype(float), 1)).sum(), rel=1e-4
    )
    assert np.array_equal(gradients(pictures), gradients(np.roll(pictures, 5, axis=2)))


def test_the_lexicon_settles_doubt_and_leaves_confidence_alone():
    lexicon = build_lexicon(Counter(harbour=9), [])

    def odds_after(odds):
        before = np.array([0, 0, 0, 0, 0, odds, 0])
        return (
            before
            * support_for_rivals(
                lexicon, np.zeros(7, int), list("Harbonr"), list("xxxxxux"), before
            )
        )[5]

    assert odds_after(0.3) > 1
    assert odds_after(0.02) == 0.02


def test_a_word_list_may_be_any_text(tmp_path):
    (tmp_path / "words").write_bytes('\ufeffMüller;"Smith"\r\n\r\n12,Ödön\t'.encode())
    assert read_word_list(tmp_path / "words") == ["müller", "smith", "ödön"]


@given(
    st.text("abé <", max_size=20),
    st.lists(
        st.tuples(st.sampled_from(["a", "b", "", "fi"]), st.booleans()), min_size=1, max_size=12
    ),
)
def test_a_typed_line_stands_exactly_whatever_was_read(typed, glyphs):
    spellings, starts = spread(typed, *map(list, zip(*glyphs, strict=True)))
    assert (
        "".join(" " * s + text for text, s in zip(spellings, starts, strict=True)).split()
        == typed.split()
    )


def test_numbers_run_forwards_in_a_line_that_runs_backwards():
    seen = list(".םולש19.5תנש")
    assert "".join(seen[n] for n in logical_order(seen)) == "שנת19.5שלום."


@pytest.mark.parametrize(("finding", "text"), [(Finding.NONE, "בא"), (Finding.BORN_DIGITAL, "אב")])
def test_only_text_that_was_seen_is_turned_round(finding, text):
    glyphs = make_table(
        GLYPH, np.array([[0, 0, 10 * n, 0, 9, 9, ord(c), 1000, 0, 0] for n, c in enumerate("אב")])
    )
    assert (
        "".join(corrected(Page(20, 9, glyphs=glyphs, finding=finding), {}, [])[0].spellings) == text
    )


def test_the_projection_from_sums_is_pca():
    points, _ = blobs(2000)
    features, scripts = (128 + 10 * points).astype(np.uint8), np.zeros(len(points), bool)
    parts = [Moments.of(features[n::3], scripts[n::3]) for n in range(3)]
    ours = Projection.fitted(parts, {"embedding": 8}, 3)(features, scripts)[:, :-1]
    theirs = PCA(3).fit_transform(features / np.sqrt(features.var(axis=0).sum()))
    assert np.allclose(np.abs(ours), np.abs(theirs), atol=1e-3)


def test_thinned_and_overshooting_steps_end_as_well_as_plain_ones():
    points, _ = blobs(30_000, centres=40)
    first, strides = kmeans.seed_centres(points[:2000], 25, 0), []

    def tallies_of(centres, stride):
        strides.append(stride)
        return [kmeans.tally(points[::stride], centres)]

    centres = kmeans.settle(first, tallies_of, len(points), 1e-4)
    assert (strides[0], strides[-1]) == (27, 1)
    assert (
        kmeans.tally(points, centres).inertia < 1.01 * KMeans(25, init=first).fit(points).inertia_
    )
