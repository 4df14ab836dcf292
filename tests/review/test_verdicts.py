import pytest

from tests.scoring.trips import events_of, trip, verdict_on
from vidaudit.errors import AuditError
from vidaudit.results.verdicts import Verdicts

TRIP = trip("a", "1.mp4", "2.mp4")
CALL = events_of(TRIP, ("phone_call", 60.5, 66))


def decide(results, events, decision, **fields):
    return Verdicts(results).add(verdict_on(TRIP, events.row(0, named=True), decision, **fields))


def after(results, events, record=TRIP):
    return Verdicts(results).apply(events, record).select("behaviour", "status", "verdict").rows()


def test_a_verdict_follows_an_edge_into_the_file_before_and_a_renamed_trip(results):
    decide(results, CALL, "dismissed", comment="Scratching an ear")
    renamed = TRIP.model_copy(update={"trip": "b"})
    moved = events_of(renamed, ("phone_call", 59, 65), ("smoking", 60.5, 66), ("phone_call", 70, 75))
    assert [verdict for *_, verdict in after(results, moved, renamed)] == ["dismissed", None, None]
    assert [v.comment for v in Verdicts(results).of_events(moved, renamed).values()] == ["Scratching an ear"]


def test_a_verdict_is_found_from_the_second_file_alone(results):
    decide(results, events_of(TRIP, ("phone_call", 58, 66)), "confirmed")
    alone = trip("c", "2.mp4")
    assert after(results, events_of(alone, ("phone_call", 0, 6)), alone)[0][2] == "confirmed"


def test_a_dismissal_does_not_cover_the_other_seat_or_a_much_longer_event(results):
    decide(results, CALL, "dismissed")
    assert after(results, events_of(TRIP, ("phone_call", 60.5, 66), seat="right"))[0][2] is None
    assert after(results, events_of(TRIP, ("phone_call", 60, 110)))[0][2] is None


def test_a_real_event_joined_to_a_dismissed_one_stays_real(results):
    decide(results, CALL, "confirmed")
    decide(results, events_of(TRIP, ("phone_call", 67, 70)), "dismissed")
    assert after(results, events_of(TRIP, ("phone_call", 60.5, 70)))[0][2] == "confirmed"


def test_undo_restores_the_verdict_before_and_only_appends(results):
    first = decide(results, CALL, "relabelled", seen="yawn")
    second = decide(results, CALL, "dismissed")
    dismissed = Verdicts(results).apply(CALL, TRIP)
    log = (results.path / "verdicts.jsonl").read_bytes()
    Verdicts(results).undo(second.id, "Auditor 2")
    assert after(results, dismissed) == [("yawn", "observation", "relabelled")]
    Verdicts(results).undo(first.id, "Auditor 2")
    assert Verdicts(results).apply(dismissed, TRIP).equals(CALL)
    assert (results.path / "verdicts.jsonl").read_bytes().startswith(log)


def test_a_line_cut_by_a_crash_costs_no_other_verdict(results):
    decide(results, CALL, "confirmed")
    with (results.path / "verdicts.jsonl").open("ab") as log:
        log.write(b'{"format_version":1,"comment":"\xe6\x97')
    assert after(results, CALL)[0][2] == "confirmed"
    decide(results, CALL, "dismissed")
    assert after(results, CALL)[0][2] == "dismissed"


def test_a_newer_log_is_refused(results):
    (results.path / "verdicts.jsonl").write_text('{"format_version": 3, "decision": "pardoned"}\n')
    with pytest.raises(AuditError, match="newer"):
        Verdicts(results)


def test_a_damaged_line_in_the_middle_is_an_error_that_names_it(results):
    for decision in ("confirmed", "dismissed", "confirmed"):
        decide(results, CALL, decision)
    first, second, third = (path := results.path / "verdicts.jsonl").read_bytes().splitlines(keepends=True)
    path.write_bytes(first + second[:40] + b"\n" + third)
    with pytest.raises(AuditError, match=r"verdicts\.jsonl: line 2 "):
        Verdicts(results)
