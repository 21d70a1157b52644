"""Selection, clustering and classifiers: against other libraries and the lectures' examples."""

import importlib.util
from itertools import product
from typing import get_args

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.metrics import adjusted_rand_score, mutual_info_score, normalized_mutual_info_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from benchmarks import lectures
from patrec_dask.learn import splits
from patrec_dask.learn.classifiers.bayes import DiscreteBayes
from patrec_dask.learn.classifiers.cnn import Network
from patrec_dask.learn.classifiers.prototypes import MinimumDistance, Mixtures
from patrec_dask.learn.classifiers.svm import SupportVectors, cascade
from patrec_dask.learn.classifiers.trees import LEAF, Tree
from patrec_dask.learn.clustering import estimators, quality
from patrec_dask.learn.clustering.estimators import Hierarchy, Means
from patrec_dask.learn.clustering.hierarchy import hierarchy
from patrec_dask.learn.hmm import LetterChain
from patrec_dask.learn.information import cut_points
from patrec_dask.learn.preparation import filters, wrappers
from patrec_dask.learn.preparation.steps import FamilyScaler, Products, Selector
from patrec_dask.settings.learning import Selection
from patrec_dask.workbench.results import compare
from tests.conftest import require
from tests.glyphs import blobs

pytestmark = pytest.mark.filterwarnings("ignore")
OURS = (
    MinimumDistance(),
    Mixtures(),
    SupportVectors(),
    DiscreteBayes(),
    Tree(),
    Tree(is_pruned=True),
    Means(3),
    Means(3, power=1),
    Means(3, fuzziness=2),
    Hierarchy(),
    Hierarchy(linkage="divisive"),
    FamilyScaler(),
    Products(),
    Selector(),
    Selector("forward"),
)


@pytest.mark.parametrize("estimator", OURS, ids=repr)
def test_our_estimators_pass_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_the_network_passes_them_too():
    require(importlib.util.find_spec("torch"), "the train extra is not installed")
    test_our_estimators_pass_scikit_learns_checks(Network(views=2500))


def test_the_lectures_kmeans_examples_come_out_as_printed():
    points, start, power = lectures.EUCLIDEAN
    means = Means(2, power, init=start).fit(points)
    assert means.cluster_centers_.tolist() == [[2, 1], [7, 8]]
    assert cdist(points, means.cluster_centers_)[:, 1].round(2).tolist() == [
        9.22,
        8.06,
        3,
        2.24,
        2.83,
    ]
    points, start, power = lectures.MANHATTAN
    means = Means(2, power, init=start).fit(points)
    assert means.cluster_centers_.tolist() == [[1.5, 4.5], [8.5, 2]]
    assert means.labels_.tolist() == [0, 1, 1, 0, 1]


def test_the_lectures_buyers():
    assert lectures.naive_bayes().round(3).tolist() == [0.007, 0.028]
    assert lectures.id3_rules() == [
        "if age = 31..40: yes (4/0)",
        "if age = <=30 and student = no: no (3/0)",
        "if age = <=30 and student = yes: yes (2/0)",
        "if age = >40 and credit_rating = excellent: no (2/0)",
        "if age = >40 and credit_rating = fair: yes (3/0)",
    ]


def test_manhattan_distance_decides_where_it_differs():
    start, point = [[0, 0], [5, 2]], [[2, 2]]
    nearest = [Means(2, power, init=start).fit(start).predict(point)[0] for power in (2, 1)]
    assert nearest == [0, 1]


def test_fuzzy_centres_satisfy_bezdeks_equations():
    points = blobs(300, 3)[0]
    means = Means(3, fuzziness=2, tol=0).fit(points)
    closeness = cdist(points, means.cluster_centers_) ** -2
    shares = closeness / closeness.sum(axis=1, keepdims=True)
    assert np.allclose(means.memberships(points), shares, atol=1e-3)
    assert np.allclose(
        (shares**2).T @ points / (shares**2).sum(0)[:, None], means.cluster_centers_, atol=0.01
    )


def test_the_divisive_hierarchy_of_kaufman_and_rousseeuws_example():
    apart = np.array([2, 6, 10, 9, 5, 9, 8, 4, 5, 3], float)
    # Each row of distances, as a point, is that far from the others in the greatest coordinate.
    tree = hierarchy(squareform(apart), np.ones(5), "divisive", np.inf)
    assert tree[:, 2].tolist() == [2, 3, 5, 10]
    assert fcluster(tree, 2, "maxclust").tolist() == [1, 1, 2, 2, 2]


@pytest.mark.parametrize(("method", "power"), [("average", 1), ("complete", 3), ("centroid", 2)])
def test_a_hierarchy_is_cut_as_scipy_cuts_it(method, power):
    points = blobs(200)[0].astype(float)
    theirs = linkage(pdist(points, "minkowski", p=power), method)
    assert np.allclose(hierarchy(points, np.ones(200), method, power)[:, 2], theirs[:, 2])
    height = theirs[-5:-3, 2].mean()
    by_height = Hierarchy(height=height, linkage=method, power=power).fit_predict(points)
    assert adjusted_rand_score(by_height, fcluster(theirs, height, "distance")) == 1


def test_a_large_set_is_joined_through_centres(monkeypatch):
    monkeypatch.setattr(estimators, "EXACT_ROWS", 100)
    monkeypatch.setattr(estimators, "CENTRES", 40)
    points, labels = blobs()
    tree = Hierarchy(6).fit(points)
    assert len(tree.tree_) == 39
    assert adjusted_rand_score(tree.labels_, labels) > 0.98


def test_classes_to_clusters_gives_yadav_and_godaras_figure():
    table = np.zeros((6, 10), int)
    table[:, 0] = 107, 97, 96, 99, 113, 2
    table[[0, 0, 0, 0, 0, 1, 3, 5, 5], [1, 2, 4, 7, 8, 3, 6, 5, 9]] = 3, 1, 1, 2, 2, 2, 1, 3, 1
    classes, clusters = (axis.ravel().repeat(table.ravel()) for axis in np.indices(table.shape))
    assert quality.classes_to_clusters(classes, clusters) == 122 / 530


def test_minimum_distance_and_the_svm_agree_with_scikit_learn():
    for count in (2, 6):
        points, labels = blobs(centres=count, spread=4)
        ours = SupportVectors().fit(points, labels)
        theirs = SVC(C=10, gamma=ours.gamma_).fit(points, labels)
        assert (ours.predict(points) == theirs.predict(points)).mean() > 0.99
        assert (
            MinimumDistance().fit(points, labels).predict(points)
            == NearestCentroid().fit(points, labels).predict(points)
        ).all()
    merged = cascade([SupportVectors().fit(points[n::2], labels[n::2]) for n in (0, 1)])
    assert (merged.predict(points) == ours.predict(points)).mean() > 0.97


def test_id3_cuts_numbers_as_scikit_learn_does_and_j48_prunes_the_noise():
    points, labels = blobs(spread=4)
    full, theirs = (
        Tree().fit(points, labels),
        DecisionTreeClassifier(criterion="entropy").fit(points, labels).tree_,
    )
    assert (full.features_[0], full.thresholds_[0]) == pytest.approx(
        (theirs.feature[0], theirs.threshold[0])
    )
    assert full.score(points, labels) == 1
    noisy = (points[:, 0] > 0) ^ (np.arange(900) % 15 == 0)
    pruned = Tree(is_pruned=True).fit(points, noisy)
    assert pruned.features_[:3].tolist() == [0, LEAF, LEAF]


def test_numbers_are_cut_only_where_it_pays():
    column = np.arange(90.0)
    assert cut_points(column, np.repeat([0, 1, 0], 30)).tolist() == [29.5, 59.5]
    assert cut_points(column, np.arange(90) % 2).tolist() == []


def test_information_filters_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    classes = random.integers(3, size=3000)
    column = np.where(random.random(3000) < 0.7, classes, random.integers(3, size=3000))
    rows, bits = column[:, None].astype(np.float32), mutual_info_score(classes, column) / np.log(2)
    assert filters.information_gain(rows, classes) == pytest.approx(bits)
    assert filters.gain_ratio(rows, classes) == pytest.approx(
        bits * np.log(2) / mutual_info_score(column, column)
    )
    assert filters.symmetrical_uncertainty(rows, classes) == pytest.approx(
        normalized_mutual_info_score(classes, column)
    )
    assert filters.one_rule(rows, classes) == pytest.approx((classes == column).mean())


@pytest.mark.parametrize("method", get_args(Selection)[1:])
def test_each_selection_finds_the_telling_features(method):
    random = np.random.default_rng(0)
    classes, rows = random.integers(4, size=400), random.normal(size=(400, 10))
    rows[:, 3] += 4 * (classes % 2)
    rows[:, 7] += 4 * (classes // 2)
    assert Selector(method, 2).fit(rows, classes).get_support(indices=True).tolist() == [3, 7]


def test_relieff_sees_features_that_tell_only_together():
    rows = np.random.default_rng(0).normal(size=(600, 8))
    classes = (rows[:, 1] > 0) ^ (rows[:, 5] > 0)
    assert Selector("relieff", 2).fit(rows, classes).get_support(indices=True).tolist() == [1, 5]


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_the_wrappers_choose_as_scikit_learns_does(direction):
    def right_chance(model, rows, classes):
        return model.predict_proba(rows)[np.arange(len(rows)), classes].mean()

    points, labels = blobs(spread=3)
    theirs = SequentialFeatureSelector(
        GaussianNB(), n_features_to_select=3, direction=direction, scoring=right_chance, cv=3
    )
    assert (
        wrappers.WRAPPERS[direction](points, labels, 3) == theirs.fit(points, labels).support_
    ).all()


def test_the_hmm_equals_a_sum_over_every_spelling():
    chain = LetterChain({"the": 9, "then": 4, "cat": 1, "hat": 2})
    options = np.array([["t", "c"], ["b", "h"], ["c", "e"], ["a", "e"]])
    odds = np.array([[0.5, 0.5], [0.6, 0.4], [0.55, 0.45], [0.7, 0.3]])
    expected = np.zeros((3, 2))
    for picks in product((0, 1), repeat=3):
        states = [0, *(chain._states.get(options[n, p], 1) for n, p in enumerate(picks)), 0]
        expected[range(3), picks] += (
            odds[range(3), picks].prod() * chain.steps[states[:-1], states[1:]].prod()
        )
    chances = chain.decode(np.array([0, 0, 0, 1]), options, odds)[:3]
    assert np.allclose(chances, expected / expected.sum(axis=1, keepdims=True))
    assert "".join(options[range(3), chances.argmax(axis=1)]) == "the"


def test_levene_and_student_give_the_papers_figures():
    selected = 88.33, 89.83, 88.83, 87.50, 87.66, 91.66, 86.66, 88.66, 87.50, 89.63
    robinson = 85.83, 83.33, 88.33, 85.83, 88.33, 89.16, 87.5, 88.33, 88.33, 85
    found = compare(selected, robinson, "")
    assert (found.difference, found.levene_p, found.p) == pytest.approx(
        (1.629, 0.214, 0.045), abs=1e-3
    )


def test_splits_keep_the_classes_and_never_share_a_row():
    classes = np.repeat([*"abc"], (50, 10, 1))
    train, test = splits.by_share(classes, 0.6, seed=1)
    assert np.unique(classes[train], return_counts=True)[1].tolist() == [30, 6, 1]
    assert (
        sorted([*train, *test])
        == sorted(np.concatenate([f.test for f in splits.folds(classes, 4, 0)]))
        == [*range(61)]
    )
    assert all(set(classes[block]) == {*"abc"} for block in splits.blocks(classes, 4, 0))
