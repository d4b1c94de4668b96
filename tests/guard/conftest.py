import pytest

from support.guarded import lived_in_project


@pytest.fixture
def shop(home):
    return lived_in_project(home)
