import pytest
from hypothesis import given
from hypothesis import strategies as st

from patrec_dask.search.index import search
from patrec_dask.search.terms import terms
from patrec_dask.store.out import Out


@pytest.mark.parametrize(
    ("words", "found"),
    [
        (["LIFEBOAT"], "harbour/annual-report.pdf\tpage 2\t"),
        (["gelees", "coeur"], "jardin.tif\tpage 1\t"),
        (["grossen linde"], "muehle.tif\tpage 1\t"),
        (['"pitch', 'pine"'], "harbour/letter.tif\tpage 1\t"),
        (["-ferry"], "gazette.tif\tpage 1\t"),
    ],
)
def test_words_and_phrases_are_found(patrec, sample, words, found):
    assert [
        line[: len(found)] for line in patrec("search", sample.out, *words).stdout.splitlines()
    ] == [found]


def test_a_phrase_keeps_its_order_and_gets_a_snippet(sample):
    assert search(Out(sample.out), '"pine pitch"') == (0, [])
    (hit,) = search(Out(sample.out), '"pitch pine"')[1]
    assert (hit.before[-11:], hit.match, hit.after[:6]) == ("40 piles of", "pitch pine", "by the")


@given(
    query=st.text()
    | st.lists(
        st.sampled_from(['"', "NOT", "AND", "(", "*", "^", "whole:", "pier", "NEAR/2", "'"])
    ).map(" ".join)
)
def test_whatever_is_typed_is_a_query(sample, query):
    count, hits = search(Out(sample.out), query)
    assert len(hits) == count


def test_old_spellings_fold():
    assert terms("Waſſer, Ἀρχῆς ŁÓDŹ Straße") == ["wasser", "αρχησ", "lodz", "strasse"]


def test_a_damaged_index_is_made_again(own_sample):
    (own_sample / ".patrec" / "search.sqlite").write_bytes(b"rubbish" * 1000)
    assert search(Out(own_sample), "ferry")[0] == 1
