import csv
import sys

import pytest

from tests.report.made_up import add_flight, add_trip, digest, event
from vidaudit.errors import AuditError, UsageError
from vidaudit.report.write import check_output


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"\.pdf, \.html or \.csv"):
        check_output(tmp_path / "report.docx")


def test_a_place_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="cannot write in"):
        check_output(tmp_path / "file" / "report.html")


def test_without_pango_a_pdf_is_refused_with_advice_and_html_is_not(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "weasyprint", None)
    check_output(tmp_path / "report.html")
    with pytest.raises(AuditError, match="brew install pango"):
        check_output(tmp_path / "report.pdf")


@pytest.mark.parametrize(("theirs", "out"), [("x.html", "x.pdf"), ("x.csv", "x.csv"), ("x-flights.pdf", "x.pdf")])
def test_someone_elses_file_is_never_replaced(results, write, tmp_path, theirs, out):
    add_trip(results, "a")
    add_flight(results, "b")
    (tmp_path / theirs).write_bytes(b"file,behaviour")
    with pytest.raises(UsageError, match="is not a vidaudit report"):
        write(out)
    assert [(path.name, path.read_bytes()) for path in tmp_path.glob("x*")] == [(theirs, b"file,behaviour")]


def test_a_pdf_is_laid_out_again_only_if_it_would_change_or_is_damaged(results, write):
    add_trip(results, "a")
    pdf, _ = write("x.pdf")
    first = pdf.stat()
    write("x.pdf")
    assert pdf.stat().st_mtime_ns == first.st_mtime_ns
    pdf.write_bytes(pdf.read_bytes()[:-6])
    write("x.pdf")
    assert pdf.read_bytes().endswith(b"%%EOF\n")
    whole = pdf.read_bytes()
    add_trip(results, "b")
    write("x.pdf")
    assert pdf.read_bytes() != whole


@pytest.mark.parametrize("name", ["new/x.pdf", "x.CSV"])
def test_our_own_reports_are_replaced_with_the_same_words(results, write, name):
    add_trip(results, "a")
    add_flight(results, "b")
    first = {path: path.read_bytes() for path in write(name)}
    assert write(name) == list(first)
    assert all(path.read_bytes() == first[path] for path in first if path.suffix != ".pdf")


def test_the_spreadsheet_has_every_event_and_formulas_stay_text(results, write):
    events = [event("smoking", 61.25, "low", reason=' =HYPERLINK("x")'), event("eyes_closed", 5)]
    add_trip(results, "-a", events, people={"driver": "司机 7"}, vehicle="@SUM(A1)", source="+a,\nb.mp4")
    (table,) = write("events.csv")
    assert table.read_bytes().startswith(b"\xef\xbb\xbf")
    with table.open(encoding="utf-8-sig", newline="") as file:
        worst, other = csv.DictReader(file)
    assert worst["behaviour"] == "eyes_closed"
    expected = {
        "trip": "'-a",
        "person": "司机 7",
        "vehicle": "'@SUM(A1)",
        "source": "'+a,\nb.mp4",
        "reason": '\' =HYPERLINK("x")',
        "start_s": "61.25",
        "start_local": "2031-03-10 08:06:01",
        "models": f"mesh:{digest('mesh')}",
    }
    assert {column: other[column] for column in expected} == expected
