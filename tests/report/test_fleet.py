import re
from datetime import timedelta

import polars as pl
import pytest
from pypdf import PdfReader

from tests.report.made_up import MONDAY, add_trip, digest, event
from vidaudit.errors import Problem
from vidaudit.report import accuracy, limits, render, safety, tally
from vidaudit.report.order import worst_first
from vidaudit.results.decisions import Verdict
from vidaudit.results.verdicts import Verdicts, anchors_of
from vidaudit.scoring.estimates import Estimate, Measures


def driven_by(name):
    return {"people": {"driver": name}}


def score_of(results):
    records = results.records()
    return safety.score(tally.Tally.sum(tally.gather(records, results.events(r.trip for r in records))))


def test_findings_come_first_then_the_gravest(results):
    events = [
        event("yawn", 1, "critical", status="observation"),
        event("smoking", 2, "low"),
        event("eyes_closed", 3, "critical", status="dismissed"),
        event("phone_call", 4, "high"),
    ]
    add_trip(results, "a", events)
    order = worst_first(results.events(["a"]))["behaviour"].to_list()
    assert order == ["phone_call", "smoking", "yawn", "eyes_closed"]


def test_the_score_follows_its_printed_formula(results):
    counted = [event("phone_call", 10, "high"), event("smoking", 20, "low")]
    free = [event("yawn", 30, status=status) for status in ("observation", "exempt", "dismissed")]
    add_trip(results, "a", counted + free, hours=8, seen=0.75)
    assert score_of(results) == safety.Score(100 - 10 * (5 + 1) / 6, "provisional")


def test_the_score_is_final_once_every_finding_is_reviewed(results):
    add_trip(results, "a", [event("phone_call", 10, verdict="confirmed")], hours=5)
    assert score_of(results) == safety.Score(90, "")


@pytest.mark.parametrize(("hours", "seen"), [(1.9, 1), (40, 0.3), (40, 0)])
def test_thin_data_or_a_covered_lens_earns_no_score(results, hours, seen):
    add_trip(results, "a", hours=hours, seen=seen)
    assert score_of(results).value is None


def test_a_driver_in_sunglasses_gets_a_dash_for_fatigue(results, write, read):
    seen = dict.fromkeys(("hands", "yawn", "looking_away", "camera_blocked"), ((0, 3600),))
    add_trip(results, "a", observed={"driver": seen | {"eyes": [(0, 20)]}}, **driven_by("Driver 1"))
    assert "Driver 1 1 1.0 h 100% – 0 0 –" in read(write()[0], "drivers")


def test_the_worst_camera_comes_first_however_short_its_trips(results, write, read):
    for number in range(6):
        add_trip(results, f"long-{number}", hours=9, seen=0.7, vehicle=f"Van {number}")
    add_trip(results, "short", hours=0.2, seen=0, vehicle="Truck 9")
    assert "Cameras to fix Truck 9 No driver seen" in read(write()[0], "summary")


def test_an_event_shows_its_speed_and_place_and_a_citation_is_no_charge(results, write, read):
    add_trip(results, "a", [event("phone_call", 5, speed_kmh=87.2, lat_deg=51.5, lon_deg=-0.1), event("smoking", 9)])
    (page,) = write()
    assert "87 km/h, at 51.50000, -0.10000" in read(page, "evidence")
    assert "speed unknown, position unknown" in read(page, "evidence")
    assert "It is not a charge" in read(page, "provenance")


def test_page_one_says_whom_to_talk_to_and_which_camera_to_fix(results, write, read):
    add_trip(results, "a", [event("smoking", t) for t in range(9)], hours=4, **driven_by("Driver 1"))
    add_trip(results, "b", [event("eyes_closed", 5, "critical")], hours=40, **driven_by("Driver 2"))
    add_trip(results, "c", hours=3, **driven_by("Driver 3"))
    add_trip(results, "d", hours=2, seen=0, vehicle="Truck 9", start_local=MONDAY + timedelta(weeks=2))
    summary = read(write()[0], "summary")
    assert summary.index("Driver 2") < summary.index("Driver 1")
    assert "Driver 3" not in summary
    assert "Truck 9 No driver seen in 2.0 h" in summary
    assert "Recorded 49.0 h" in summary
    assert "Driver in view 47.0 h" in summary
    assert "Smoking · 9 · · 47.0 h 0.19" in summary
    assert "0.21 10 Mar – 17 Mar – 24 Mar" in summary, "a week that was not seen has no rate, not a rate of 0"


def test_one_name_typed_two_ways_is_one_driver(results, write, read):
    add_trip(results, "a", hours=1.5, **driven_by("Driver 1"))
    add_trip(results, "b", hours=1.5, **driven_by("driver  1"))
    assert "Driver 1 2 3.0 h 100%" in read(write()[0], "drivers")


def test_an_audit_that_saw_nothing_calls_no_one_clear(results, write, read):
    add_trip(results, "a", seen=0, start_local=None)
    summary = read(write()[0], "summary")
    assert "no one can be called clear" in summary
    assert "1 trip could not be seen at all" in summary


def test_a_trip_of_logs_alone_blames_no_camera(results, write, read):
    braking = [event("harsh_braking", 5, origin="vehicle")]
    add_trip(results, "a", braking, files=[], observed={"driver": {"harsh_braking": [(0, 1800)]}})
    (page,) = write()
    assert "There is no video in this audit" in read(page, "summary")
    assert "Harsh braking · 1 · · 30 min 2.0" in read(page, "summary")
    assert "Vehicle log" in read(page, "driver-1") and "Eyes seen" not in read(page, "driver-1")


def test_unreadable_files_are_listed_even_when_nothing_else_was_read(write, read):
    (page,) = write(problems=[Problem("card/a.mp4", "the file is empty")], skipped={"f.mp4": "road camera"})
    assert "card/a.mp4 the file is empty" in read(page, "coverage")
    assert "f.mp4 road camera" in read(page, "coverage")


def test_an_event_can_be_traced_to_its_file_rule_model_and_reviewer(results, write, read):
    record = add_trip(results, "a", [event("eyes_closed", 83.5), event("phone_call", 900)])
    log = Verdicts(results)
    for behaviour, at_s, decision in (("eyes_closed", 83.5, "confirmed"), ("phone_call", 900, "dismissed")):
        anchors = anchors_of(record, "video", "driver", at_s, at_s + 3.2)
        fields = {"decision": decision, "behaviour": behaviour, "seat": "driver", "anchors": anchors}
        log.add(Verdict(reviewer="Auditor 2", comment=f"I watched it, {decision}", **fields))
    results.save(record, log.apply(results.events(["a"]), record))
    (page,) = write()
    card = read(page, "evidence")
    basis = record.policy_settings["eyes_closed"]["basis"]
    for fact in ("a/cabin.mp4 at 1:23.5", "08:06:23", digest("a/cabin.mp4"), basis, "confirmed by Auditor 2"):
        assert fact in card
    assert "a/cabin.mp4 is no longer where it was scanned" in card
    assert digest("mesh") in read(page, "provenance")
    assert "Findings 1 " in read(page, "summary")
    assert "I watched it, dismissed" in read(page, "driver-1")
    assert "Precision share of events that were real 50.0%" in read(page, "accuracy")


def test_accuracy_that_is_unknown_says_so_beside_the_reference(results, write, read, monkeypatch):
    figures = Measures(mr=Estimate(0.125, 0.1, 0.2, 1, 8))
    stated = accuracy.Reference(format_version=1, measured_on="Other clips.", overall=figures)
    monkeypatch.setattr(accuracy, "reference", lambda: stated)
    add_trip(results, "a")
    section = read(write()[0], "accuracy")
    assert "missed not measured on this footage 12.5%" in section
    assert "Project’s reference (other footage)" in section
    assert "--labels FILE" in section


def test_labels_give_figures_with_their_counts(results, write, read):
    add_trip(results, "a", [event("eyes_closed", 10)])
    rows = [("a/cabin.mp4", "eyes_closed", at_s, at_s + 3.2, "sure", None) for at_s in (10.0, 50.0)]
    labels = pl.DataFrame(rows, ["file", "behaviour", "start_s", "end_s", "certainty", "seat"], orient="row")
    section = read(write(labels=labels)[0], "accuracy")
    assert "time missed 50.0%" in section
    assert "real events found 50.0% 9.5–90.5; 1 of 2" in section


def test_names_appear_as_typed_and_the_pdf_has_contents_and_page_numbers(results, write, read):
    names = ["<script>alert(1)</script>", "Водитель 7 & Ünal", '"><img src=x>{{ 7*7 }}']
    for index, name in enumerate(names):
        add_trip(results, f"t{index}", [event("smoking", 5, reason=name)], vehicle=name, **driven_by(name))
    pdf, page = write("report.pdf")
    markup = page.read_text(encoding="utf-8")
    assert "<script" not in markup and "<img src=x" not in markup and "http" not in markup.replace("http-", "")
    reader = PdfReader(pdf)
    printed = [" ".join(sheet.extract_text().split()) for sheet in reader.pages]
    for name in names:
        assert name in read(page, "summary")
        assert name in " ".join(printed)
    assert f"Page 2 of {len(printed)}" in printed[1]
    assert re.search(r"Evidence +2\n", reader.pages[0].extract_text(extraction_mode="layout"))
    assert "Delete by" in printed[0]


def test_long_tables_are_cut_and_point_to_the_rest(results, write, read, monkeypatch):
    monkeypatch.setattr(render, "HTML", limits.Limits(drivers=2, trips=2, event_rows=8, lines=2))
    monkeypatch.setattr(limits, "CARDS", 2)
    for index in range(4):
        events = [event("smoking", t, "low") for t in range(9)] + [event("phone_call", 500)]
        add_trip(results, f"t{index}", events, **driven_by(f"Driver {index // 2}"))
    (page,) = write()
    assert "The worst 2 of 40" in read(page, "evidence")
    assert "the worst 2 of 4 trips" in read(page, "drivers")
    for driver in ("driver-1", "driver-2"):
        assert "Showing 4 of 10 events" in read(page, driver)
        assert "08:13:20 Phone call" in read(page, driver)
    assert "Showing 2 of 4 inputs" in read(page, "provenance")
