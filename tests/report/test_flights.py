import os
import re
import shutil
from datetime import UTC, date, datetime

import polars as pl
import pytest
from click.testing import CliRunner
from pypdf import PdfReader

from tests.report.made_up import add_flight, add_trip, digest, event, made_up_track
from vidaudit.cli import main
from vidaudit.errors import AuditError, Problem
from vidaudit.report.pseudonyms import KEY_FILE, Pseudonyms
from vidaudit.report.selection import Selection
from vidaudit.results.decisions import Verdict
from vidaudit.results.folder import Results
from vidaudit.results.records import Provenance
from vidaudit.results.verdicts import Verdicts, anchors_of
from vidaudit.rules.policy import load_policy
from vidaudit.signals import Signals

PLANTED = "Zzpilot QX4471 2031-07-19"
TRACES = ("zzpilot", "qx4471", "2031", "19 jul", "07-19", "14:37", "47.12", "cabin.mp4", "route")


def plant(results):
    """A flight with the name, number and date in every field that a user fills, and its scan's lists."""
    source = f"{PLANTED}/{PLANTED} cabin.mp4"
    settings = load_policy("cockpit").model_dump(mode="json")
    settings["eyes_closed"]["basis"] = settings["name"] = PLANTED
    record = add_flight(
        results,
        PLANTED.replace(" ", "_"),
        [event("eyes_closed", 3000), event("eating_drinking", 900, seat="right")],
        source=source,
        start_local=datetime(2031, 7, 19, 14, 37),
        start_utc=datetime(2031, 7, 19, 14, 37, tzinfo=UTC),
        scanned_on=date(2031, 7, 19),
        people={"left": PLANTED, "right": PLANTED},
        **dict.fromkeys(("vehicle", "camera", "flight_number", "policy"), PLANTED),
        policy_settings=settings,
        notes=[f"{source}: no time zone.", "Zzpilot.gpx starts late.", "The track has gaps."],
        problems=[Problem(source, f"damaged near '{PLANTED}'")],
        provenance=Provenance(version="1", models={PLANTED: digest("m")}, device="cpu", sampling="adaptive"),
    )
    log, anchors = Verdicts(results), anchors_of(record, "video", "left", 3000, 3003.2)
    said = {"reviewer": PLANTED, "comment": PLANTED, "at": record.start_utc, "decision": "confirmed"}
    log.add(Verdict(**said, anchors=anchors, seat="left", behaviour="eyes_closed"))
    results.save(record, log.apply(results.events([record.trip]), record))
    rows = [(file, "eyes_closed", 3000.0, 3003.0, "sure", "left") for file in (source, f"{PLANTED}.avi")]
    return {
        "problems": [*record.problems, Problem(f"{PLANTED}.mov", "the file is empty")],
        "skipped": {f"{PLANTED}/nose.mp4": "outside camera"},
        "labels": pl.DataFrame(rows, ["file", "behaviour", "start_s", "end_s", "certainty", "seat"], orient="row"),
    }


def everything_in(path):
    """All text in a file, shown or not, without the charts' coordinates."""
    if path.suffix != ".pdf":
        return re.sub(r' d="[^"]*"', "", path.read_text(encoding="utf-8")).lower()
    reader = PdfReader(path)
    assert not any(page.images for page in reader.pages)
    assert not {"/CreationDate", "/ModDate", "/Author"} & set(reader.metadata)
    hidden = [reader.metadata, reader.outline, reader.named_destinations.keys(), reader.attachments.keys()]
    return (repr(hidden) + "".join(page.extract_text() for page in reader.pages)).lower()


def test_a_planted_name_number_and_date_are_nowhere_in_what_is_shared(results, write):
    lists = plant(results) | {"selection": Selection((PLANTED,))}
    for path in write("shared.pdf", **lists) + write("shared.csv", **lists):
        text = everything_in(path).replace(".route", "")
        assert "eating" in text and "confirmed" in text
        assert [trace for trace in TRACES if trace in text] == [], path.name
        assert not re.search("[0-9a-f]{16}|<img|<video", text), "a hash, an event id or a picture"


def test_nor_when_they_are_planted_in_the_files_that_a_scan_reads(samples, tmp_path):
    folder = tmp_path / "flights" / PLANTED
    folder.mkdir(parents=True)
    shutil.copy(samples / "fleet/van-12/DCIM/Movie/2026_0616_133020_I.MP4", folder / f"{PLANTED} cabin.mp4")
    track = (samples / "flights/hop/track.csv").read_text(encoding="utf-8")
    named = "".join(f'{key} = "{PLANTED}"\n' for key in ("vehicle", "flight_number", "people.left", "people.right"))
    for name, text in {
        f"{PLANTED}.csv": track,
        f"{PLANTED} cut short.mp4": PLANTED,
        "trip.toml": f"flight = true\n{named}",
        f"../../{PLANTED}.toml": f'extends = "cockpit"\n[eyes_closed]\nbasis = "{PLANTED}"\n',
    }.items():
        (folder / name).write_text(text, encoding="utf-8")
    out = tmp_path / f"{PLANTED}.pdf"
    scan = ["scan", folder.parent, "--out", out, "--policy", out.with_suffix(".toml"), "--jobs", 1]
    assert CliRunner().invoke(main, list(map(str, scan)), catch_exceptions=False).exit_code == 3
    assert PLANTED in (out.with_suffix(".audit") / "summary.json").read_text(encoding="utf-8")
    for path in (out, out.with_suffix(".html")):
        text = everything_in(path).replace(".route", "")
        assert "eyes shut for" in text and "1 file could not be read" in " ".join(text.split())
        assert [trace for trace in TRACES if trace in text] == [], path.suffix


def test_notes_that_name_nothing_are_shared(results, write, read):
    assert "The track has gaps." in read(write(**plant(results))[0])


def test_identify_names_the_flight_on_purpose(results, write):
    (page,) = write(identify=True, **plant(results))
    assert [trace for trace in TRACES if trace not in everything_in(page)] == ["47.12"]


def test_flights_and_their_files_stay_out_of_the_fleet_report(results, write, read):
    lists = plant(results)
    add_trip(results, "trucks", [event("smoking", 5)], start_local=None, scanned_on=date(2030, 1, 1))
    lists["problems"].append(Problem("trucks/9/dead.mp4", "the file is empty"))
    fleet, flights = write(identify=True, **lists)
    assert flights.name == "report-flights.html"
    assert not re.search("zzpilot|qx4471|2031", everything_in(fleet))
    assert "trucks/9/dead.mp4" in read(fleet) and "2 files that may belong to a flight" in read(fleet)
    assert f"{PLANTED}.mov" in read(flights) and "trucks" not in read(flights)


def test_rates_are_by_phase_and_seat_and_no_one_is_scored(results, write, read):
    meals = [event("eating_drinking", 900), event("eating_drinking", 1000, seat="right")]
    add_flight(results, "a", [*meals, event("eyes_closed", 3000, status="exempt")], seen=0.5)
    (page,) = write()
    summary = read(page, "summary")
    assert "Climb 20 min 40 min 1 1 3.0 Eating or drinking 2" in summary
    assert "Cruise 1.0 h 1.0 h · · 0 " in summary
    assert "Descent 20 min none · · –" in summary
    assert "Height, ft" in read(page, "flights")
    assert "Safety score" not in read(page) and "week" not in read(page)


def test_heights_are_the_same_from_a_high_airfield_as_from_a_low_one(results, write):
    charts = []
    for elevation_m in (12, 1655):
        track = made_up_track(7200).with_columns(pl.col("altitude_m") + elevation_m)
        add_flight(results, "a", signals=Signals(track=track))
        charts.append(re.findall("<svg.*?</svg>", write()[0].read_text(encoding="utf-8"), re.DOTALL))
    assert charts[0] == charts[1] and "Height, ft" in charts[0][0]


def test_a_sleeping_crew_is_not_laid_at_one_pilots_door(results, write, read):
    add_flight(results, "a", [event("crew_asleep", 3000, "critical")], people={"left": "Pilot 1"})
    (page,) = write(identify=True)
    assert "Left Right Crew" in read(page, "summary")
    assert "Cruise 1.0 h 2.0 h · · 1" in read(page, "summary")
    assert "Pilot 1" not in read(page, "evidence")


def test_a_flight_without_a_track_is_all_in_the_unknown_phase(results, write, read):
    add_flight(results, "a", [event("smoking", 900, phase="unknown")], phases=[])
    assert "Unknown 2.0 h 4.0 h 1 · 0.25" in read(write()[0], "summary")


def test_only_the_holder_of_the_key_can_look_a_pseudonym_up(results, write, read, tmp_path):
    record = add_flight(results, "a", flight_number="QX4471")
    (pseudonym,) = set(re.findall("Flight ([A-Z]{4}-[A-Z]{4})", read(write()[0])))
    assert pseudonym in read(write("again.html")[0])
    assert Pseudonyms(Results.create(tmp_path / "other")).of(record.trip) != pseudonym
    assert os.name == "nt" or (results.path / KEY_FILE).stat().st_mode & 0o077 == 0

    def look_up(name):
        return CliRunner().invoke(main, ["report", str(results.path), "--lookup", name])

    assert "flight number: QX4471" in look_up(f"flight {pseudonym.lower()}").output
    assert look_up("AAAA-AAAA").exit_code == 2


def test_an_emptied_key_is_refused_rather_than_used(results):
    (results.path / KEY_FILE).touch()
    with pytest.raises(AuditError, match="damaged"):
        Pseudonyms(results)
