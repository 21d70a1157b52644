import numpy as np

from patrec_dask.reader.decoding import temper


def test_caution_lowers_high_chances_and_keeps_their_order():
    chances = np.linspace(0, 1, 101)
    tempered = temper(chances, 1.5)
    assert np.allclose(tempered[:51], chances[:51])
    assert (tempered[51:-1] < chances[51:-1]).all()
    assert (np.diff(tempered) > 0).all()
    assert np.allclose(temper(chances, 1), chances)
