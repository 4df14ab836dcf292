"""Seat belts on people who were not trained on: python -m benchmarks.belts WORK

Stock photos are scored one by one. Each truck clip is looped to a minute, and scanned with classifiers
that were fitted without its cab. WORK is as for `benchmarks.accuracy`.
"""

import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.accuracy import scan_with_cabs_left_out
from benchmarks.clips import Clip, real_clips
from benchmarks.runs import as_scanned, table
from models.recipes.photos import DATA, labelled, read_rows
from vidaudit import spans
from vidaudit.learn.examples import faces_by_size, read_photo
from vidaudit.rules.policy import load_policy
from vidaudit.vision.networks import open_networks
from vidaudit.vision.patches import wide_crop
from vidaudit.vision.worn import worn_signals
from vidaudit.workers import Workers

LOOP_S, CLIPS_A_CAB = 60, 6


def photos() -> list[list[str]]:
    networks, rule, counts = open_networks(), load_policy("fleet").rule("seat_belt"), Counter()
    for row in labelled(DATA / "images" / "eval_only" / "belt_stock_on_off"):
        picture = read_photo(row["path"])
        if not (faces := faces_by_size(networks, picture)):
            continue
        face, *others = faces
        seen = worn_signals(networks.models, picture, wide_crop(networks, picture, face), face, others)
        level = 1 + rule.belt_shows(seen["chest_belt"])
        in_view = (
            picture.height - face.y >= rule.min_room_below * face.size
            and min(face.x, picture.width - face.x) >= rule.min_room_beside * face.size
            and seen["chest_brightness"] >= rule.min_chest_brightness
        )
        said = "on" if level < rule.hold else "off" if level > rule.counts_from and in_view else "unknown"
        counts[row["seatbelt"], said] += 1
    return [[state, *(str(counts[state, said]) for said in ("on", "off", "unknown"))] for state in ("on", "off")]


def looped(clip: Clip, folder: Path) -> Clip:
    folder.mkdir(parents=True, exist_ok=True)
    if not (path := folder / f"looped--{clip.name}").exists():
        loop = ["-stream_loop", "-1", "-i", clip.original, "-t", str(LOOP_S), "-c", "copy"]
        subprocess.run(["ffmpeg", "-v", "error", *loop, path], check=True)
    return replace(clip, original=path)


def minutes(work: Path) -> list[list[str]]:
    belt_of = {row["file"]: row["seat_belt"] for row in read_rows(DATA / "trucks" / "sources.csv")}
    trucks, states = [clip for clip in real_clips() if clip.set == "trucks"], {}
    for cab in sorted({clip.person for clip in trucks}):
        own = [clip for clip in trucks if clip.person == cab]
        spread = own[:: max(len(own) // CLIPS_A_CAB, 1)][:CLIPS_A_CAB]
        states |= {looped(clip, work / "looped"): belt_of[clip.name] for clip in spread}
    with Workers() as workers:
        run = as_scanned(list(states), scan_with_cabs_left_out(list(states), work, workers))
    rows = []
    for state in ("not_worn", "worn", "not_visible"):
        names = [clip.name for clip, own in states.items() if own == state]
        found = run.events.filter(run.events["source"].is_in(names), behaviour="seat_belt", status="finding")
        seen_s = sum(spans.total(spans.merge(run.records[n].observed["driver"].get("seat_belt", []))) for n in names)
        found_s = (found["end_s"] - found["start_s"]).sum()
        rows.append([state.replace("_", " "), str(len(names)), f"{seen_s / 60:.1f}", f"{found_s / 60:.1f}"])
    return rows


if __name__ == "__main__":
    print(table(["Belt in the photo", "Read as on", "Off", "Unknown"], photos()), end="\n\n")
    print(table(["Belt", "Minutes", "Observed", "In a finding"], minutes(Path(sys.argv[1]))))
