"""Time a whole scan beside ffmpeg's decoding and beside OpenCV with MediaPipe, each on all cores.

python -m benchmarks.speed WORK [CASE...]. Footage and MediaPipe's environment are built in WORK, and kept.
"""

import argparse
import shutil
import subprocess
import sys
import time
import venv
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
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
TOUCHING = ["long_neg_hand_gestures.avi", "ucf_eyemakeup_002.avi"]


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
    """The long file's two kinds of minute, each cut in six, again and again."""
    pieces = folder.with_name("pieces")
    pieces.mkdir(exist_ok=True)
    footage(folder.parent, "long-file")
    for path in (folder.with_name("480p") / DRIVERS[4], folder.with_name("calm.mp4")):
        cut = ["-c", "copy", "-f", "segment", "-segment_time", "10", "-reset_timestamps", "1"]
        subprocess.run(["ffmpeg", "-v", "error", "-i", path, *cut, pieces / f"{path.stem}-%d.mp4"], check=True)
    for number in range(1000):
        join(folder / f"clip-{number}" / "cab.mp4", [videos(pieces)[number % len(videos(pieces))]])


def long_file(folder: Path) -> None:
    """One driver for two hours at 480p, with an event every five minutes."""
    eventful = footage(folder.parent, "480p") / DRIVERS[4]
    calm = minute(folder.with_name("calm.mp4"), DRIVERS[4], SMALL, with_clip=False)
    join(folder / "long.mp4", [eventful, calm, calm, calm, calm] * 24)


CASES = {
    "1080p": minutes(DRIVERS, Encoding()),
    "ordinary": ordinary(Encoding()),
    "ordinary-480p": ordinary(SMALL),
    "keyframe-2s": minutes(DRIVERS[:4], Encoding(keyframe_s=2)),
    "keyframe-8s": minutes(DRIVERS[:4], Encoding(keyframe_s=8)),
    "480p": minutes(DRIVERS, SMALL),
    "4k": minutes(DRIVERS[:4], Encoding(size=(3840, 2160), mbit_s=40)),
    "hevc": minutes(DRIVERS[:4], Encoding(codec="libx265", mbit_s=8)),
    "60fps": minutes(DRIVERS[:4], Encoding(fps=60, mbit_s=20)),
    "touching": minutes(TOUCHING, Encoding()),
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
            if status := process.wait(0.25):
                raise SystemExit(f"{command[:3]} ended with status {status}")
            return peak / 1e6
        except psutil.TimeoutExpired:
            try:
                peak = max([peak, *(child.memory_info().rss for child in process.children(recursive=True))])
            except psutil.Error:
                continue


def contestants(work: Path, folder: Path, device: str) -> dict[str, Callable[[], float]]:
    def scan(*options: str) -> float:
        shutil.rmtree(work / "report.audit", ignore_errors=True)
        command = [sys.executable, "-m", "vidaudit", "scan", folder, "--out", work / "report.pdf"]
        return run(*command, "--device", device, *options)

    def decode() -> float:
        # A file a core, or ffmpeg's own threads where there is only one: whichever keeps the cores full.
        threads = 1 if len(videos(folder)) >= core_count() else 0
        commands = [("ffmpeg", "-nostdin", "-threads", threads, "-i", v, "-f", "null", "-") for v in videos(folder)]
        with ThreadPoolExecutor(core_count()) as pool:
            return max(pool.map(lambda command: run(*command), commands))

    def baseline(rate: int) -> float:
        return run(mediapipe_python(work), Path(__file__).with_name("mediapipe_baseline.py"), rate, *videos(folder))

    return {
        "vidaudit": scan,
        "exhaustive": lambda: scan("--exhaustive"),
        "ffmpeg": decode,
        "mediapipe": lambda: baseline(0),
        "mediapipe-10fps": lambda: baseline(10),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("cases", nargs="*", default=["1080p"], help=", ".join(CASES))
    parser.add_argument("--only", default="vidaudit,exhaustive,ffmpeg,mediapipe,mediapipe-10fps")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    if "mediapipe" in options.only:
        mediapipe_python(options.work)
    for case in options.cases:
        folder = footage(options.work, case)
        footage_s = sum(probe(path).duration_s for path in videos(folder))
        print(f"{case}: {footage_s:.0f} s of footage, {core_count()} cores")
        first_s = None
        for name in filter(None, options.only.split(",")):
            start_s = time.perf_counter()
            worker_mb = contestants(options.work, folder, options.device)[name]()
            took_s = time.perf_counter() - start_s
            first_s = first_s or took_s
            memory = f", {worker_mb:.0f} MB a worker" if worker_mb else ""
            ratios = f"{footage_s / took_s:5.1f}× real time, {took_s / first_s:5.2f}× the first"
            print(f"  {name:16}{took_s:7.1f} s, {ratios}{memory}", flush=True)


if __name__ == "__main__":
    main()
