"""The quick array functions, against the plain NumPy that they stand in for."""

import numpy as np
import pytest
from scipy.special import logsumexp

from bayescli.arrays import distinct_rows, first_true, log_sum_exp, members
from bayescli.limits import MAX_CLASSES


@pytest.mark.parametrize("columns", [1, 3, MAX_CLASSES])
def test_the_first_true_column_is_argmax(columns):
    random = np.random.default_rng(0)
    mask = random.random((200, columns)) < 1 / columns
    mask[:, -1] = True
    np.testing.assert_array_equal(first_true(mask), mask.argmax(axis=1))


def test_a_row_with_nothing_true_gets_the_last_column():
    assert first_true(np.zeros((1, 3), bool)).tolist() == [2]


@pytest.mark.parametrize("groups", [4, 2**16 + 1])
def test_members_are_the_positions_of_each_code(groups):
    codes = np.random.default_rng(0).choice([0, 2, groups - 1], 500)
    found = members(codes, groups)
    assert len(found) == groups
    for code in (0, 1, 2, groups - 1):
        np.testing.assert_array_equal(found[code], np.flatnonzero(codes == code))


def test_distinct_rows_are_those_of_unique():
    table = np.asfortranarray(np.random.default_rng(0).integers(3, size=(200, 4)))
    first, kind = distinct_rows(table)
    assert sorted(first) == sorted(np.unique(table, axis=0, return_index=True)[1])
    np.testing.assert_array_equal(table[first[kind]], table)


def test_log_sum_exp_is_scipys():
    terms = np.random.default_rng(0).normal(0, 1, (5, 300)) * np.geomspace(1, 1000, 300)
    terms[0, ::2] = -np.inf
    np.testing.assert_allclose(log_sum_exp(terms.copy()), logsumexp(terms, axis=0), rtol=1e-13)
