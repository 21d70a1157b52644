from typing import get_args

import pytest

from patrec_dask.errors import UsageError
from patrec_dask.export.formats import FORMATS
from patrec_dask.features import FAMILIES
from patrec_dask.imaging import binarisation, noise, skew, strokes, tone
from patrec_dask.layout import cutters, fragments, glyphs
from patrec_dask.learn.classifiers import CLASSIFIERS
from patrec_dask.learn.clustering.hierarchy import LINKAGES
from patrec_dask.learn.preparation.filters import FILTERS
from patrec_dask.learn.preparation.wrappers import WRAPPERS
from patrec_dask.settings import (
    Cleaning,
    Family,
    Format,
    Layout,
    Learning,
    Normalisation,
    Recognition,
    Settings,
    load_settings,
)
from patrec_dask.settings.learning import Linkage
from tests.pages import ROOT

TABLES = {
    (Cleaning, "grey"): tone.GREY_CONVERSIONS,
    (Cleaning, "denoising"): noise.DENOISERS,
    (Cleaning, "sharpening"): tone.SHARPENERS,
    (Cleaning, "flattening"): tone.PAPER_ESTIMATES,
    (Cleaning, "binarisation"): binarisation.BINARISERS,
    (Cleaning, "skew"): skew.SKEW_ESTIMATES,
    (Cleaning, "slant"): strokes.SLANT_ESTIMATES,
    (Cleaning, "strokes"): strokes.STROKE_NORMALISERS,
    (Layout, "lines"): fragments.LINE_FINDERS,
    (Layout, "words"): glyphs.WORD_FINDERS,
    (Layout, "glyphs"): cutters.GLYPH_CUTTERS,
    (Learning, "classifier"): CLASSIFIERS,
    (Learning, "selection"): {"none", *FILTERS, *WRAPPERS},
    (Normalisation, "strokes"): strokes.STROKE_NORMALISERS,
}


@pytest.mark.parametrize(("model", "name"), TABLES)
def test_the_names_in_the_settings_are_those_in_the_tables(model, name):
    assert set(get_args(model.model_fields[name].annotation)) - {"auto"} == set(TABLES[model, name])


def test_formats_and_families_match_too():
    assert get_args(Format) == FORMATS
    assert set(get_args(Family)) == {"embedding", *FAMILIES}
    assert set(get_args(Linkage)) == {"divisive", *LINKAGES}


def test_the_docs_name_every_setting_and_method():
    page = "".join((ROOT / "docs" / name).read_text() for name in ("settings.md", "methods.md"))
    names = [
        name
        for model in (Settings, Recognition, Cleaning, Layout, Learning)
        for name in model.model_fields
    ]
    assert [
        n
        for n in (*names, *FAMILIES, *LINKAGES, *(m for table in TABLES.values() for m in table))
        if n not in page
    ] == []


def test_flags_overrule_the_file_and_paths_start_from_it(tmp_path):
    config = tmp_path / "patrec.toml"
    config.write_bytes(
        '\ufeffclusters = 9\r\nworkers = 3\r\n[learning]\r\nword_list = "names.txt"'.encode()
    )
    settings = load_settings(config, clusters=20, workers=None)
    assert (settings.clusters, settings.workers) == (20, 3)
    assert settings.learning.word_list == tmp_path / "names.txt"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"clustres = 4", "did you mean clusters"),
        (b'skew = "hough"', "did you mean recognition.cleaning.skew"),
        (b"clusters = 0", "clusters in .* cannot be 0"),
        (b'export = ["doc"]', "'txt', 'alto'"),
        (b"clusters =", "not valid TOML"),
        ("clusters = 4".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_wrong_setting_is_explained(tmp_path, content, message):
    (tmp_path / "patrec.toml").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        load_settings(tmp_path / "patrec.toml")
