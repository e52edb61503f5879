"""An input belongs to whoever opened it."""

import pytest
from support import IRIS

from bayescli.errors import DataError
from bayescli.streams import Input


def test_an_input_is_closed_by_its_with_block():
    with Input(str(IRIS)) as source:
        assert source.read(5) == b"sepal"
    with pytest.raises(DataError, match="closed file"):
        source.read(5)
