import os
from pathlib import Path

import pytest
from hypothesis import settings

from vidaudit.results.folder import Results
from vidaudit.vision.networks import open_networks
from vidaudit.vision.store import ensure_networks

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which is not part of the project."""
    path = Path(os.environ.get("VIDAUDIT_DATA", ROOT.parent / "shared" / "data"))
    if not path.is_dir():
        pytest.skip(f"no real recordings in {path}; set VIDAUDIT_DATA")
    return path


@pytest.fixture(scope="session")
def networks():
    ensure_networks()
    return open_networks()


@pytest.fixture(scope="session")
def samples():
    return ROOT / "samples"


@pytest.fixture
def results(tmp_path):
    return Results.create(tmp_path / "week.audit")
