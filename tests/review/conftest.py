import shutil
import threading

import polars as pl
import pytest

from tests.review.film import FILE_S, filmed_trip, write_film
from tests.scoring.trips import events_of
from vidaudit.report.selection import Selection
from vidaudit.results.summary import Summary
from vidaudit.review.server import ReviewServer
from vidaudit.review.session import ReviewSession
from vidaudit.rules.policy import load_policy
from vidaudit.workers import InProcess


@pytest.fixture(scope="session")
def master(tmp_path_factory):
    folder = tmp_path_factory.mktemp("master")
    write_film(folder / "1.mp4", 0)
    write_film(folder / "2.mp4", FILE_S)
    return folder


@pytest.fixture
def card(master, tmp_path):
    """Two files that follow each other, which a test may change or delete."""
    return shutil.copytree(master, tmp_path / "card")


@pytest.fixture
def audit(results, card):
    """One filmed trip with a call, which is the worse, and a yawn."""
    settings = load_policy("fleet").model_dump(mode="json")
    record, signals = filmed_trip(card, people={"driver": "<b>Driver 17</b> 李"}, policy_settings=settings)
    events = pl.concat([events_of(record, ("yawn", 1, 2)), events_of(record, ("phone_call", 6, 10), severity="high")])
    results.save(record, events, signals)
    Summary(results).write()
    return results


@pytest.fixture
def server(audit):
    session = ReviewSession(audit, InProcess(), reviewer="Auditor 1", stretches=1, selection=Selection())
    with session, ReviewServer(session) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
