import pytest

from tests.approvals.conftest import commits, order, receiver, sandbox  # noqa: F401
from tests.factories import console_client


@pytest.fixture
def console(reviewer):
    return console_client(reviewer)


@pytest.fixture
def owners_console(owner):
    return console_client(owner)
