import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from patrec_dask.layout.boxes import connect


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=25))
def test_groups_are_those_of_scipy(pairs):
    first, second = np.array(pairs, int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(pairs)), (first, second)), (20, 20))
    assert np.array_equal(
        connect(20, first, second), connected_components(graph, directed=False)[1]
    )
