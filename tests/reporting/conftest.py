import pytest

from reporting.stores import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)
