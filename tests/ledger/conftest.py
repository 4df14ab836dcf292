import pytest

from tests.ledger.depot import Depot, read_brightness


@pytest.fixture(autouse=True)
def no_networks(networks, monkeypatch):
    monkeypatch.setattr("vidaudit.measure.dispatch.extract", read_brightness)


@pytest.fixture
def depot(tmp_path):
    return Depot(tmp_path)
