from random import Random

import numpy as np
import pytest

from benchmarks.rescans import filling, rescanned
from patrec_dask.matching import rescans
from patrec_dask.matching.signatures import _UPENDING, BITS, candidates
from patrec_dask.page import Scan
from patrec_dask.recognise.page import recognise
from patrec_dask.recognise.portrait import portray
from patrec_dask.settings import Recognition


def are_the_same(first, second):
    a, b = (recognise(Scan(np.asarray(page)), Recognition()) for page in (first, second))
    return rescans.say_the_same(a.page.words, b.page.words) and rescans.look_the_same(
        portray(a), portray(b), False
    )


@pytest.mark.parametrize(("other", "expected"), [(0, True), (3, False), (1, False), (2, False)])
def test_a_name_a_year_or_a_signature_tells_two_fillings_apart(dejavu, other, expected):
    assert are_the_same(filling(0), rescanned(filling(other), Random(other))) is expected


def test_near_signatures_are_paired_among_many_without_comparing_all():
    random = np.random.default_rng(0)
    signatures = random.integers(0, 256, (20_000, BITS // 8), np.uint8)
    signatures[-200:] = signatures[:200] ^ np.packbits(random.random((200, BITS)) < 0.08, axis=1)
    signatures[-1] ^= _UPENDING
    pages = np.arange(20_000)
    pairs = {*candidates(signatures, among=pages != 0, may_be_upended=pages == 19_999)}
    assert pairs <= {(n, 19_800 + n, n == 199) for n in range(1, 200)}
    assert len(pairs) >= 197
    assert (199, 19_999, True) in pairs


def test_a_thousand_copies_of_one_page_make_few_pairs():
    every = np.ones(1000, bool)
    assert len([*candidates(np.zeros((1000, 64), np.uint8), every, ~every)]) < 2000
