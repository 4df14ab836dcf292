"""Time a whole scan beside ffmpeg's decoding and beside OpenCV with MediaPipe, each on all cores.

python -m benchmarks.speed WORK [CASE...]. Footage and MediaPipe's environment are built in WORK, and kept.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import psutil

from benchmarks.footage import Encoding, join, minute, shift
from vidaudit.video.probe import probe
from vidaudit.workers import core_count

# In-car clips, half with a passenger, whose labelled events fill about a tenth of a minute each.
DRIVERS = [
    "car_day_long_yawn_passenger_hwC.mp4",
    "car_ir_call_passenger_hw051.mp4",
    "car_day_eating_sandwich.mp4",
    "car_day_look_window_passenger_hw052.mp4",
    "car_ir_eyes_closed_droop_hw063.mp4",
    "car_side_driving_then_texting_intel.mp4",
    "car_ir_turn_back_hw094.mp4",
    "car_day_call_hw072.mp4",
    "car_day_look_side_down_overlay.mp4",
    "car_night_eyes_closed_overlay.mp4",
]
# Two trucks in traffic, under moving light: one day's clips without an event, and a drink and a yawn.
CABS = {"01": ([11], [3, 6]), "02": ([1, 2], [])}
SMALL = Encoding(size=(854, 480), mbit_s=2.5)


def minutes(names: list[str], encoding: Encoding) -> Callable[[Path], object]:
    def build(folder: Path) -> None:
        with ThreadPoolExecutor(core_count()) as threads:
            list(threads.map(lambda name: minute(folder / f"{Path(name).stem}.mp4", name, encoding), names))

    return build


def ordinary(encoding: Encoding) -> Callable[[Path], object]:
    def build(folder: Path) -> None:
        for cab, numbers in CABS.items():
            calm, events = ([f"truck_ir_cab{cab}_{number:02}.mp4" for number in own] for own in numbers)
            shift(folder / f"truck-{cab}.mp4", calm, events, encoding)

    return build


def short_files(folder: Path) -> None:
    """An hour of the ordinary shift at 480p, as files of 10 s that are each a trip."""
    folder.mkdir(exist_ok=True)
    cut = ["-c", "copy", "-f", "segment", "-segment_time", "10", "-reset_timestamps", "1"]
    with tempfile.TemporaryDirectory() as scratch:
        for path in videos(footage(folder.parent, "ordinary-480p")):
            subprocess.run(["ffmpeg", "-v", "error", "-i", path, *cut, f"{scratch}/{path.stem}-%d.mp4"], check=True)
        for number, piece in zip(range(360), cycle(videos(Path(scratch)))):
            join(folder / f"van-{number}" / f"cab-{number}.mp4", [piece])


def long_file(folder: Path) -> None:
    """One truck for 100 minutes at 480p."""
    join(folder / "long.mp4", videos(footage(folder.parent, "ordinary-480p"))[:1] * 20)


CASES = {
    "ordinary": ordinary(Encoding()),
    "ordinary-480p": ordinary(SMALL),
    "ordinary-2s": ordinary(Encoding(keyframe_s=2)),
    "ordinary-8s": ordinary(Encoding(keyframe_s=8)),
    "ordinary-hevc": ordinary(Encoding(codec="libx265", mbit_s=8)),
    "1080p": minutes(DRIVERS, Encoding()),
    "keyframe-2s": minutes(DRIVERS[:4], Encoding(keyframe_s=2)),
    "keyframe-8s": minutes(DRIVERS[:4], Encoding(keyframe_s=8)),
    "short-files": short_files,
    "long-file": long_file,
}


def videos(folder: Path) -> list[Path]:
    return sorted(folder.rglob("*.mp4"))


def footage(work: Path, case: str) -> Path:
    if not (work / f"{case}.done").exists():
        CASES[case](work / case)
        (work / f"{case}.done").touch()
    return work / case


def repeated(folder: Path, copies: int) -> Path:
    """Each file as that many trips. Under one name, a scan would take them for versions of one recording."""
    if copies == 1:
        return folder
    more = folder.with_name(f"{folder.name}-{copies}")
    for path in videos(folder) if not more.exists() else []:
        for number in range(copies):
            join(more / f"{path.stem}-day-{number}" / f"{path.stem}-day-{number}.mp4", [path])
    return more


def mediapipe_python(work: Path) -> Path:
    """An environment of its own: MediaPipe pins other versions of NumPy and OpenCV."""
    python = work / "mediapipe" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        venv.create(work / "mediapipe", with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "mediapipe==0.10.21"], check=True)
    return python


def run(*command: object) -> float:
    """The peak memory of its largest process, in MB."""
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while True:
        try:
            if status := process.wait(0.1):
                raise SystemExit(f"{command[:3]} ended with status {status}")
            return peak / 1e6
        except psutil.TimeoutExpired:
            try:
                peak = max([peak, *(child.memory_info().rss for child in process.children(recursive=True))])
            except psutil.Error:
                continue


def contestants(work: Path, folder: Path, device: str) -> dict[str, Callable[[], float]]:
    def rescan(*options: object) -> float:
        command = [sys.executable, "-m", "vidaudit", "scan", folder, "--out", work / "report.pdf"]
        return run(*command, "--device", device, *options)

    def scan(*options: str) -> float:
        shutil.rmtree(work / "report.audit", ignore_errors=True)
        (work / "report.pdf").unlink(missing_ok=True)
        return rescan(*options)

    def with_another_policy() -> float:
        (work / "laxer.toml").write_text("[eyes_closed]\nmin_duration_s = 2.5\n", encoding="utf-8")
        return rescan("--policy", work / "laxer.toml")

    def decode() -> float:
        # A file a core, or ffmpeg's own threads where there is only one: whichever keeps the cores full.
        threads = 1 if len(videos(folder)) >= core_count() else 0
        commands = [("ffmpeg", "-nostdin", "-threads", threads, "-i", v, "-f", "null", "-") for v in videos(folder)]
        with ThreadPoolExecutor(core_count()) as pool:
            return max(pool.map(lambda command: run(*command), commands))

    def baseline() -> float:
        return run(mediapipe_python(work), Path(__file__).with_name("mediapipe_baseline.py"), *videos(folder))

    return {
        "vidaudit": scan,
        "rescan": rescan,
        "policy": with_another_policy,
        "exhaustive": lambda: scan("--exhaustive"),
        "ffmpeg": decode,
        "mediapipe": baseline,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("cases", nargs="*", default=["ordinary"], help=", ".join(CASES))
    parser.add_argument("--only", default="vidaudit,rescan,policy,ffmpeg,mediapipe", help="or exhaustive")
    parser.add_argument("--copies", type=int, default=1, help="of each file")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    if "mediapipe" in options.only:
        mediapipe_python(options.work)
    for case in options.cases:
        folder = repeated(footage(options.work, case), options.copies)
        footage_s = sum(probe(path).duration_s for path in videos(folder))
        print(f"{case}: {footage_s:.0f} s of footage, {core_count()} cores")
        first_s = None
        for name in filter(None, options.only.split(",")):
            start_s = time.perf_counter()
            worker_mb = contestants(options.work, folder, options.device)[name]()
            took_s = time.perf_counter() - start_s
            first_s = first_s or took_s
            memory = f", {worker_mb:.0f} MB a worker" if worker_mb else ""
            ratios = f"{footage_s / took_s:5.1f}× real time, {took_s / first_s:6.3f}× the first"
            print(f"  {name:16}{took_s:7.1f} s, {ratios}{memory}", flush=True)


if __name__ == "__main__":
    main()
