"""An input belongs to whoever opened it."""

import pytest
from support import IRIS

from bayescli.errors import DataError, Listener
from bayescli.options import ReadOptions
from bayescli.streams import Input
from bayescli.tables.opening import open_table
from bayescli.tables.table import Request


def test_an_input_is_closed_by_its_with_block():
    with Input(str(IRIS)) as source:
        assert source.read(5) == b"sepal"
    with pytest.raises(DataError, match="closed file"):
        source.read(5)


def test_a_table_leaves_its_input_open_and_its_blocks_outlive_it():
    with Input(str(IRIS)) as source:
        (pending,) = open_table(source, ReadOptions(), (), Listener()).blocks(Request(numbers=[0]), 1000)
        assert source.read() == b""
    assert len(pending.read().x) == 150
