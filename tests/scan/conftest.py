import pytest

from tests.scan.scenes import Scanner
from vidaudit.workers import Workers


@pytest.fixture(scope="session")
def workers(networks):
    with Workers(2) as running:
        yield running


@pytest.fixture
def scan(workers, tmp_path):
    return Scanner(workers, tmp_path)
