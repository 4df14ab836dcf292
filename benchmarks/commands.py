"""Time the commands that read results, and the Python interface, on the demo fleet and on 1,000 synthetic trips.

python -m benchmarks.commands
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import report_scale
from vidaudit.results.folder import Results

DEMO = Path(__file__).parent.parent / "samples" / "fleet"


def timed(*arguments: object) -> float:
    start_s = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start_s


def on_results(path: Path, out: Path) -> dict[str, float]:
    results = Results(path)
    event = results.events(results.trip_names()).filter(status="finding").row(0, named=True)
    out.mkdir()
    (labels := out / "labels.csv").write_text(f"file,behaviour,start_s,end_s\n{event['source']},none,,\n")
    commands = {
        "report, to CSV": ["report", path, "--out", out / "x.csv"],
        "report, to PDF": ["report", path, "--out", out / "x.pdf"],
        "export": ["export", path, "--out", out / "tables"],
        "evaluate": ["evaluate", path, "--labels", labels],
        "incident": ["incident", path, event["event_id"], "--out", out / "pack"],
        "purge": ["purge", path, "--driver", results.record(event["trip"]).people["driver"], "--yes"],
    }
    opening = "import sys, vidaudit; a = vidaudit.open_results(sys.argv[1]); a.events, a.trips, a.driver_weeks"
    return {"open_results, three tables": timed("-c", opening, path)} | {
        title: timed("-m", "vidaudit", *arguments) for title, arguments in commands.items()
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        work, scanning = Path(scratch), "import sys, vidaudit; vidaudit.scan(*sys.argv[1:])"
        for title, arguments in {
            "--help": ["-m", "vidaudit", "--help"],
            "models": ["-m", "vidaudit", "models"],
            "inspect": ["-m", "vidaudit", "inspect", DEMO],
            "scan": ["-m", "vidaudit", "scan", DEMO, "--out", work / "demo.pdf"],
            "vidaudit.scan": ["-c", scanning, DEMO, work / "python.pdf"],
        }.items():
            print(f"{title:28}{timed(*arguments):6.1f} s", flush=True)
        report_scale.build(work / "large.audit", 1000, Path("absent.mp4"))
        small, large = (on_results(work / f"{name}.audit", work / name) for name in ("demo", "large"))
    for title in small:
        print(f"{title:28}{small[title]:6.1f} s{large[title]:6.1f} s")


if __name__ == "__main__":
    main()
