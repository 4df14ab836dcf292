import json
import os
import shutil
import subprocess
import threading
from http.client import HTTPConnection

import cv2
import pytest

import vidaudit
from tests.review.film import PASSENGER, detail, is_marked
from vidaudit.errors import UsageError
from vidaudit.report.selection import Selection
from vidaudit.results.verdicts import Verdicts
from vidaudit.review.export import export_examples
from vidaudit.review.session import ReviewSession
from vidaudit.rules.policy import load_policy
from vidaudit.scoring.reviewed import score_review
from vidaudit.weights import SHIPPED_MODELS
from vidaudit.workers import InProcess

_FIREFOX_OFFLINE = 'user_pref("network.dns.disabled", true); user_pref("termsofuse.bypassNotification", true);'


def ask(server, route, body=None, headers=None, token=None):
    connection = HTTPConnection("127.0.0.1", server.address[1])
    path = f"/{server.token if token is None else token}/{route}"
    headers = {"Content-Type": "application/json"} | (headers or {})
    connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, response.read(), response.headers


def queue(server):
    return [item["id"] for item in json.loads(ask(server, "queue")[1])["items"]]


def statuses(audit):
    return dict(audit.events(["van"]).select("judged_behaviour", "status").rows())


def test_the_queue_is_worst_first_with_a_spot_check(server):
    assert server.address[0] == "127.0.0.1"
    items = json.loads(ask(server, "queue")[1])["items"]
    assert [item["behaviour"] for item in items] == ["phone_call", "yawn", None]
    details = json.loads(ask(server, f"item/{items[0]['id']}")[1])
    assert details["clip"] == {"length_s": 7.5, "marked": [2, 6]}


@pytest.mark.parametrize(
    "how",
    [
        {"token": "guess"},
        {"token": ""},
        {"headers": {"Host": "other.example"}},
        {"headers": {"Origin": "http://other.example"}},
        {"headers": {"Origin": "http://127.0.0.1:1"}},
        {"headers": {"Sec-Fetch-Site": "cross-site"}},
    ],
)
def test_only_the_page_itself_may_read_or_decide(server, audit, how):
    assert ask(server, "queue", **how)[0] == 403
    assert ask(server, f"verdict/{queue(server)[0]}", {"action": "dismiss"}, **how)[0] == 403
    assert not Verdicts(audit).latest(audit.record("van"))


@pytest.mark.parametrize(
    "route",
    [
        "summary.json",
        "../summary.json",
        "clip/../../summary.json",
        "clip/..%2Fsummary.json",
        "review.css/../x",
    ],
)
def test_no_address_names_a_file(server, route):
    assert ask(server, route)[0] in (400, 404)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ({"action": "shred"}, None),
        ([1], None),
        ({"action": "relabel", "seen": "../juggling"}, None),
        ({"action": "confirm", "comment": "x" * 2001}, None),
        ({"action": "confirm"}, {"Content-Type": "text/plain"}),
    ],
)
def test_a_bad_verdict_is_refused_and_not_kept(server, audit, body, headers):
    assert ask(server, f"verdict/{queue(server)[0]}", body, headers)[0] == 400
    assert not Verdicts(audit).latest(audit.record("van"))


def test_a_clip_is_served_in_parts(server):
    route = f"clip/{queue(server)[1]}"
    whole = ask(server, route)[1]
    for asked, part in [("4-7", b"ftyp"), ("100-", whole[100:]), ("-9", whole[-9:])]:
        assert ask(server, route, headers={"Range": f"bytes={asked}"})[:2] == (206, part)
    status, _, headers = ask(server, route, headers={"Range": f"bytes={len(whole)}-"})
    assert (status, headers["Content-Range"]) == (416, f"bytes */{len(whole)}")


def test_dismissed_events_leave_the_tables_and_the_summary(server, audit):
    def outcome():
        return json.loads((audit.path / "summary.json").read_bytes())["trips"][0]["outcome"]

    call, yawn, _ = queue(server)
    ask(server, f"verdict/{call}", {"action": "dismiss"})
    assert outcome() == "findings"
    ask(server, f"verdict/{yawn}", {"action": "dismiss"})
    assert set(statuses(audit).values()) == {"dismissed"}
    assert outcome() != "findings"


def test_a_verdict_given_during_a_scan_is_kept_and_applied_later(server, audit):
    with audit.locked():
        assert ask(server, f"verdict/{queue(server)[0]}", {"action": "dismiss"})[0] == 200
        server.session.__exit__()
    assert statuses(audit)["phone_call"] == "finding"
    with ReviewSession(audit, InProcess(), reviewer="Auditor 2", stretches=0, selection=Selection()):
        pass
    assert statuses(audit)["phone_call"] == "dismissed"


def test_verdicts_are_exported_as_unmarked_blurred_examples(server, audit, tmp_path):
    call, yawn, stretch = queue(server)
    ask(server, f"verdict/{call}", {"action": "confirm"})
    ask(server, f"verdict/{yawn}", {"action": "relabel", "seen": "smoking"})
    ask(server, f"verdict/{stretch}", {"action": "confirm"})
    out = tmp_path / "examples"
    counts, unread = export_examples(audit, audit.records(), out, InProcess(), SHIPPED_MODELS)
    assert not unread
    assert {name for name, answer in counts if answer == "yes"} == {"phone_call", "smoking"}
    assert {name for name, answer in counts if answer == "no"} == {"phone_call", "smoking", "yawn"}
    pictures = [cv2.imread(str(path))[..., ::-1] for path in out.glob("phone_call/yes/*/*.jpg")]
    assert len(pictures) == counts["phone_call", "yes"] == 5
    assert all(detail(rgb, PASSENGER) < 0.15 and not is_marked(rgb) for rgb in pictures)
    with pytest.raises(UsageError, match="not empty"):
        export_examples(audit, audit.records(), out, InProcess(), SHIPPED_MODELS)


def test_a_marked_miss_is_a_finding_and_a_mistake_and_a_relabel_takes_its_severity(server, audit):
    call, yawn, stretch = queue(server)
    ask(server, f"verdict/{call}", {"action": "dismiss"})
    ask(server, f"verdict/{stretch}", {"action": "relabel", "seen": "smoking", "comment": "A cigar"})
    assert audit.record("van").outcome == "findings"
    added = vidaudit.open_results(audit.path).events.filter(behaviour="smoking")
    assert added.select("status", "comment").rows() == [("finding", "A cigar")]
    mistakes = score_review(audit, audit.records(), audit.events(["van"])).mistakes
    assert [(each.kind, each.behaviour) for each in mistakes] == [("false_alarm", "phone_call"), ("missed", "smoking")]
    ask(server, f"verdict/{yawn}", {"action": "relabel", "seen": "eyes_closed"})
    assert audit.events(["van"]).filter(event_id=yawn)["severity"][0] == load_policy("fleet").eyes_closed.severity


def test_a_finding_that_would_be_lost_in_a_dismissed_one_is_refused(server):
    call = queue(server)[0]
    ask(server, f"verdict/{call}", {"action": "dismiss"})
    status, why, _ = ask(server, f"verdict/{call}", {"action": "add", "seen": "phone_call", "seen_s": [3, 4]})
    assert status == 400 and b"there already" in why


def test_a_review_of_one_driver_says_so(audit):
    selection = Selection(("<b>Driver 17</b> 李",))
    with ReviewSession(audit, InProcess(), reviewer="Auditor 2", stretches=0, selection=selection) as session:
        assert session.queue()["scope"] == "only <b>Driver 17</b> 李"


@pytest.mark.skipif(not shutil.which("firefox-esr"), reason="Firefox is not installed")
def test_a_clip_plays_in_firefox(server, tmp_path):
    """The page asks for the next clips only once its own is playing."""
    playing = threading.Event()
    server.session.cut_ahead = lambda item_ids: playing.set()
    (tmp_path / "user.js").write_text(_FIREFOX_OFFLINE, encoding="utf-8")
    command = ["firefox-esr", "--headless", "--no-remote", "--profile", tmp_path, server.url]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(tmp_path)}, stderr=subprocess.DEVNULL) as firefox:
        played = playing.wait(90)
        firefox.terminate()
    assert played
