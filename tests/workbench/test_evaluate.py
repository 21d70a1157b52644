import importlib.util
import json
from typing import get_args

import numpy as np
import pytest

from patrec_dask.learn.classifiers import CLASSIFIERS
from patrec_dask.learn.classifiers.cnn import Network
from patrec_dask.learn.preparation import Column
from patrec_dask.learn.trained import Trained
from patrec_dask.settings import Experiment, Preparation
from patrec_dask.settings.learning import Linkage, Partition
from patrec_dask.stages.learning import fitting
from patrec_dask.stages.runtime.rows import Rows
from tests.conftest import require
from tests.glyphs import blobs, class_folders, glyphs


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    pictures, names = glyphs()
    np.savez(path := tmp_path_factory.mktemp("sets") / "letters.npz", images=pictures, labels=names)
    return path


@pytest.fixture
def evaluate(patrec):
    def evaluate(*arguments):
        result = patrec("evaluate", *arguments, "--json")
        assert result.status == 0, result.stderr
        return json.loads(result.stdout)

    return evaluate


@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name != "cnn"])
def test_each_classifier_learns_from_blocks_on_a_cluster_and_is_kept_as_data(
    dask_client, monkeypatch, name
):
    monkeypatch.setattr(fitting, "BLOCK_ROWS", 250)
    points, labels = blobs(1000)
    texts, columns = np.array([*"abcdef"])[labels], [Column(f"c{n}") for n in range(8)]
    texts[0] = "rare"
    rows = Rows.scattered(dask_client, points[:700])
    fitted = fitting.fit_classifier(rows, texts[:700], columns, name, Preparation(), 0)
    expected = "sample" if name in ("knn", "id3", "j48") else "3 blocks"
    assert expected in fitted.manner
    kept = Trained.from_bytes(fitted.trained.to_bytes())
    assert (kept.predict(points[700:]) == texts[700:]).mean() > 0.93


def test_the_network_streams_and_is_kept_as_data():
    require(importlib.util.find_spec("torch"), "the train extra is not installed")
    pictures, names = glyphs()
    rows = pictures.reshape(150, -1) / np.float32(255)
    network = Network(views=4000, calls=2)
    for block in (np.s_[:60], np.s_[60:120]):
        network.partial_fit(rows[block], names[block])
    kept = Trained.from_bytes(Trained(network.classes_, [network]).to_bytes())
    assert (kept.predict(rows[120:]) == names[120:]).mean() > 0.9


def test_lists_and_classifiers_are_compared_with_tests_and_a_report(evaluate, letters, tmp_path):
    found = evaluate(
        letters,
        "--features",
        "Zones, HU",
        "--features",
        "dots",
        "--classifier",
        "svm,j48",
        "--report",
        tmp_path / "r.html",
    )
    accuracies = {(*r["features"], r["classifier"]): r["accuracy"] for r in found["results"]}
    assert (
        found["accuracy"]
        == accuracies["zones", "hu", "svm"]
        > 0.95
        > 0.4
        > accuracies["dots", "j48"]
    )
    assert len(found["comparisons"]) == 3
    assert found["comparisons"][-1]["p"] < 0.001
    worst = found["results"][-1]
    assert np.sum(worst["confusion"]) == 5 * 30
    assert np.trace(worst["confusion"]) / 150 == pytest.approx(worst["accuracy"])
    assert worst["seconds"].keys() == {"features", "prepare", "search", "train", "test"}
    assert found["results"][1]["rules"][0].startswith("if ")
    assert "data:image/png" in (tmp_path / "r.html").read_text()


def test_nothing_is_learned_from_the_test_rows(evaluate, tmp_path):
    """With 500 features of noise, selecting on all the rows would seem to find a rule."""
    random = np.random.default_rng(0)
    np.savez(tmp_path / "noise.npz", x=random.normal(size=(60, 500)), y=np.arange(60) % 2)
    options = "--selection correlation --selected 15 --classifier minimum-distance --repeats 8"
    assert evaluate(tmp_path / "noise.npz", *options.split())["accuracy"] < 0.65


@pytest.mark.parametrize(
    "options",
    [
        "--reduction lda --scaling min-max",
        "--reduction pca --dimensions 8 --products",
        "--folds 3 --scaling z-score",
        "--first 100 --size box --strokes even",
        "--selection l1 --selected 12",
    ],
)
def test_the_choices_of_preparing_and_splitting(evaluate, letters, options):
    assert (
        evaluate(letters, "--features", "zones", "--repeats", 1, *options.split())["accuracy"] > 0.9
    )


def test_classes_are_merged_and_their_names_stay_text(evaluate, tmp_path):
    pictures, names = glyphs("OoT", 8)
    folder = class_folders(
        tmp_path / "set", pictures, [{"T": "<b>T", "O": "big"}.get(n, n) for n in names]
    )
    found = evaluate(folder, "--merge", "O,big,o", "--repeats", 1, "--report", tmp_path / "r.html")
    assert [own["name"] for own in found["results"][0]["classes"]] == ["<b>T", "O"]
    assert "<b>T" not in (tmp_path / "r.html").read_text()


def test_the_hmm_reads_words_better_than_glyphs_alone(evaluate, letters, tmp_path):
    syllables = "ta", "he", "to"
    words = [a + b + c for a in syllables for b in syllables for c in syllables]
    (tmp_path / "words.txt").write_text(" ".join(words))
    options = "--features hu --classifier naive-bayes --selection variance --selected 1"
    options += " --decoding hmm --repeats 1"
    tried = evaluate(letters, *options.split(), "--word-list", tmp_path / "words.txt")["results"][
        0
    ]["words"]
    assert tried["accuracy_by_hmm"] > tried["accuracy_by_glyphs"] + 0.05


def test_every_clustering_finds_plain_clusters_and_the_silhouette_their_number(
    evaluate, patrec, tmp_path
):
    points, labels = blobs(300, 4, 0.5)
    np.savez(path := tmp_path / "blobs.npz", x=points, y=labels)
    found = evaluate(path, "--clustering", ",".join(get_args(Partition) + get_args(Linkage)))
    assert [own["accuracy"] for own in found["clusterings"]] == pytest.approx([1] * 8, abs=0.01)
    for distance in ("manhattan", "minkowski", "weighted-euclidean"):
        assert (
            evaluate(path, "--clustering", "k-means,average", "--distance", distance)["accuracy"]
            == 1
        )
    assert (
        evaluate(path, "--clustering", "complete", "--height", 99)["clusterings"][0]["clusters"]
        == 1
    )
    assert (
        "highest with 4 clusters"
        in patrec("evaluate", path, "--clustering", "k-means", "--clusters", "2,4,8").stdout
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--classifier svn", "'svm'"),
        ("--features embedding", "archive's own"),
        ("--merge A,Z", "no class 'Z'"),
        ("--first 900", "too few"),
        ("--clustering ward --distance manhattan", "Euclidean"),
        ("--clusters 5", "way of clustering"),
        ("--save /no/such/folder/x", "no folder"),
    ],
)
def test_wrong_choices_are_explained(patrec, letters, options, message):
    result = patrec("evaluate", letters, *options.split())
    assert (result.status, message in result.stderr) == (2, True), result.stderr


def test_saving_never_overwrites_another_kind_of_file(patrec, letters):
    before = letters.read_bytes()
    assert patrec("evaluate", letters, "--save", letters).status == 2
    assert letters.read_bytes() == before


def test_an_archives_own_glyphs(evaluate, sample):
    found = evaluate(
        sample.out, "--features", "embedding,zones", "--classifier", "mixture", "--repeats", 1
    )
    assert found["accuracy"] > 0.95
    assert "the reader's" in found["notes"][0]


def test_the_flow_runs_on_a_scheduler(prefect_environment, dask_client, letters, tmp_path):
    from patrec_dask.flows.evaluate_glyphs import evaluate_glyphs

    experiment = Experiment(repeats=2, scheduler=dask_client.scheduler.address)
    assert (
        evaluate_glyphs(str(letters), report=tmp_path / "r.html", experiment=experiment).accuracy
        > 0.95
    )
    assert (tmp_path / "r.html").exists()


def test_uci_letter_as_it_is_published(evaluate, corpus):
    options = "--first", 16_000, "--classifier", "minimum-distance"
    found = evaluate(corpus / "glyphs" / "letter" / "letter-recognition.data", *options)
    assert (found["rows"], found["classes"], found["results"][0]["columns"]) == (20_000, 26, 16)
    assert evaluate(corpus / "glyphs" / "letter" / "letter.arff", *options)[
        "accuracy"
    ] == pytest.approx(found["accuracy"], abs=0.03)
