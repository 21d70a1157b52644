"""The methods of the workbench, chosen in the settings of a run."""

import pytest

from tests.pages import errors, prose
from tests.teaching.conftest import error_rate, import_names, true_names


@pytest.mark.parametrize(
    "learning",
    [
        'classifier = "svm"\nselection = "gain-ratio"\nselected = 150',
        'reduction = "lda"\ndecoding = "hmm"',
    ],
)
def test_another_classifier_keeps_the_clusters_and_reads_both_scripts(
    run, taught, tmp_path, learning
):
    archive, out = taught
    before, names = error_rate(archive, out), true_names(out, archive)
    (tmp_path / "words.txt").write_text("".join(p.read_text() for p in archive.glob("*.gt.txt")))
    (tmp_path / "c.toml").write_text(f'[learning]\nword_list = "words.txt"\n{learning}')
    finished = run(archive, out, "--config", tmp_path / "c.toml")
    assert (finished.status, finished.decoded) == (0, 0), finished.stderr
    assert error_rate(archive, out) < before + 1
    assert errors(prose(5, start=37), finished.text("p1.png")) < 1
    assert true_names(out, archive) == names


@pytest.mark.parametrize(
    "settings",
    [
        '[learning]\nclustering = "fuzzy-c-means"\nlinkage = "centroid"\n'
        'distance = "weighted-euclidean"',
        '[recognition]\nfeatures = ["zernike", "zones"]\nnormalisation.slant = "moments"\n'
        '[learning]\ndistance = "manhattan"\nlinkage = "divisive"',
    ],
)
def test_other_features_and_clusterings_can_be_taught(run, untaught, tmp_path, settings):
    archive, out = untaught
    (tmp_path / "c.toml").write_text(settings)
    assert run(archive, out, "--config", tmp_path / "c.toml").status == 0
    import_names(out, true_names(out, archive))
    run(archive, out, "--config", tmp_path / "c.toml")
    assert error_rate(archive, out) < 5
