"""What the name of a video says about its camera and its moment, for each make of dashcam."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

Role = Literal["cabin", "road", "rear", "side", "unknown"]
Kind = Literal["normal", "event", "parking", "lapse"]


@dataclass(frozen=True)
class Make:
    """`pattern` matches a name without its suffix. Its groups are all optional:

    `stamp`, the clock; `channel`, the camera; `series` and `count`, a recording and the file's place in it;
    and `event`, `parking`, `lapse` and `copy`, which mark the kind of clip by matching at all.
    """

    name: str
    pattern: str
    roles: dict[str, Role] = field(default_factory=dict)
    embeds_gps: bool = False
    fps: float | None = None  # of its raw streams
    folder: str = ""  # a pattern that its path must hold, where its names are like anyone's


_FIR: dict[str, Role] = {"F": "road", "I": "cabin", "R": "rear"}
_TESLA_SIDES: dict[str, Role] = {f"{a}_{b}": "side" for a in ("LEFT", "RIGHT") for b in ("REPEATER", "PILLAR")}

MAKES = (
    Make(
        "BlackVue",
        r"(?P<stamp>\d{8}_\d{6})_(?:N|(?P<parking>[PI])|(?P<event>[EMOABTRXGDLYF]))(?P<channel>[FRIO])(?:L|(?P<copy>S))?",
        _FIR | {"O": "cabin"},
    ),
    Make(
        "Viofo",
        r"(?P<stamp>\d{4}_\d{4}_\d{6}|\d{14}(?=_\d{6}))(?:_\d+)?_?(?:(?P<parking>P)|E)?(?P<channel>[FIRT])?",
        _FIR | {"T": "road"},
        embeds_gps=True,
    ),
    Make(
        "Viofo",
        r"(?P<stamp>\d{8}_\d{6})_\d+(?=\D)(?:(?P<parking>P)|E)?(?P<channel>[FIR])?",
        _FIR,
        embeds_gps=True,
    ),
    Make(
        "DDPai",
        r"(?:(?P<event>G_)|(?P<lapse>[QS]_))?(?P<stamp>\d{14})_\d{4}(?:_\d\d)?(?:_(?P<channel>A)|_[LX])?",
        {"": "road"},
        folder=r"(?i)/\d{3}(video|gps)/",
    ),
    Make(
        "Vantrue",
        r"(?P<stamp>\d{8}_\d{6})_\d+_(?:N|(?P<event>E)|(?P<parking>P)|(?P<lapse>T))_(?P<channel>[ABCD])",
        {"A": "road", "B": "cabin", "C": "rear"},
        embeds_gps=True,
    ),
    Make(
        "70mai",
        r"(?:NO|(?P<event>E[VM])|(?P<parking>PA)|(?P<lapse>LA))(?P<stamp>\d{8}-\d{6})-\d+(?P<channel>[FICBR])?",
        _FIR | {"B": "rear", "C": "cabin"},
        embeds_gps=True,
    ),
    Make(
        "Thinkware",
        r"(?:REC|EXT|(?P<event>EVT|MAN|SOS)|(?P<parking>MOT|PAK)|(?P<lapse>TIM))_"
        r"(?P<stamp>\d{8}_\d{6}|\d{4}(?:_\d\d){5})_(?P<channel>[FRI])",
        _FIR,
        embeds_gps=True,
    ),
    Make(
        "Nextbase",
        r"(?P<stamp>\d{6}_\d{6})_\d{3}_(?P<channel>[FRB])(?:H|(?P<copy>L))",
        {"F": "road", "R": "rear"},
        embeds_gps=True,
    ),
    Make("Garmin", r"GRMN\d{4}", embeds_gps=True),
    Make(
        "Tesla",
        r"(?P<stamp>\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d)-(?P<channel>front|back|(?:left|right)_(?:repeater|pillar))",
        {"FRONT": "road", "BACK": "rear", **_TESLA_SIDES},
    ),
    Make("GoPro", r"G[HXP](?P<count>\d\d)(?P<series>\d{4})", embeds_gps=True),
    Make("GoPro", r"GOPR(?P<series>\d{4})", embeds_gps=True),
    Make("GoPro", r"G[HX](?P<series>[A-Z]{2})(?P<count>\d{4})", embeds_gps=True),
    Make("Wolfbox", r"(?P<stamp>\d{4}_\d\d_\d\d_\d{6})_\d\d_(?P<channel>[FIR])", _FIR),
    Make("MDVR", r"H(?P<stamp>\d{8}-\d{6})P\d+(?:N|(?P<event>A))(?P<channel>\d+)P\d+"),
    Make("MDVR", r"CH0*(?P<channel>\d+)[-_](?P<stamp>\d{8}[-_]\d{6}|\d{6}[-_]\d{6}|\d{4}(?:[-_]?\d\d){5})"),
)
# A route has a folder a minute. Downloads join the folder's name to the file's.
_OPENPILOT = Make(
    "openpilot",
    r"(?:(?P<series>.+)--(?P<count>\d{1,5})--|.*--)(?P<channel>[defq])camera",
    {"D": "cabin", "F": "road", "E": "side"},
    fps=20,
)
_PATTERNS = [(make, re.compile(make.pattern, re.I | re.A)) for make in MAKES]

_EVENT_FOLDER = r"ro|events?|protected|(evt|manual|sos)_rec|\w+_emer|\d{3}(event|saved)|savedclips"
_PARKING_FOLDER = r"parking(?:[-_ ]?(?:rec|mode|monitor))?|\d{3}parkm|sentryclips"
_LAPSE_FOLDER = r"(?:time[-_ ]?)?lapse|motion_timelapse_rec|\d{3}tlpse"
_WORDS: dict[Role, str] = {
    "cabin": "cabin|incabin|interior|inside|incab",
    "road": "road|front|forward",
    "rear": "rear|back",
}
_CARD_FOLDER = re.compile(
    rf"dcim|movie|blackvue|record|normal|videos?|\.?gps|teslacam|recentclips|\w+_rec|\w+_norm|"
    rf"\d{{3}}(gopro|unsvd|video|gps)|realdata|.+--[-\da-f]{{8,10}}--\d+|"
    rf"ch\d+|{_EVENT_FOLDER}|{_PARKING_FOLDER}|{_LAPSE_FOLDER}|{'|'.join(_WORDS.values())}",
    re.I,
)
_STAMP = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-_.]?\d\d){2}[-_ T]?\d\d(?:[-_.:]?\d\d){2}(?!\d)", re.A)
_CHANNEL = re.compile(rf"(?<![a-z])(?:ch(?:annel)?[-_ ]?0*(\d\d?)(?!\d)|({'|'.join(_WORDS.values())})(?![a-z]))", re.A)


@dataclass(frozen=True)
class Name:
    make: Make | None
    series: str  # files of different series never share a trip
    channel: str = ""
    role: Role = "unknown"
    stamp: datetime | None = None
    count: int | None = None
    kind: Kind = "normal"
    is_copy: bool = False  # of lower quality


def read_name(path: Path, source: str | None = None) -> Name:
    """`source` is the path below the scanned folder, which may be called Parking and be no camera's."""
    name = _by_pattern(path)
    return replace(name, kind=_kind_of_folder(path if name.make or not source else Path(source)) or name.kind)


def _by_pattern(path: Path) -> Name:
    joined = path.stem if "--" in path.stem else f"{path.parent.name}--{path.stem}"
    if match := re.fullmatch(_OPENPILOT.pattern, joined):
        return _of_openpilot(match["series"] or "", int(match["count"] or 0), match["channel"].upper())
    for make, pattern in _PATTERNS:
        if not (match := pattern.fullmatch(path.stem)) or not re.search(make.folder, path.as_posix()):
            continue
        groups = {key: value.upper() for key, value in match.groupdict().items() if value}
        stamp = _moment(groups.get("stamp", ""))
        if stamp or "stamp" not in groups:
            return _of_make(make, groups, stamp, path)
    return _of_any_camera(path)


def stamp_in(name: str) -> datetime | None:
    return _moment(match[0]) if (match := _STAMP.search(name)) else None


def card_of(folder: Path) -> Path:
    """The top of the card that a folder is part of; itself if it is none of a camera's own."""
    if folder.parent.name.lower() in ("savedclips", "sentryclips"):
        folder = folder.parent
    while is_card_folder(folder.name):
        folder = folder.parent
    return folder


def is_card_folder(name: str) -> bool:
    return bool(_CARD_FOLDER.fullmatch(name))


def _card_folders(path: Path) -> list[str]:
    return [folder.lower() for folder in path.parent.relative_to(card_of(path.parent)).parts]


def _kind_of_folder(path: Path) -> Kind | None:
    """Whatever the file is called."""
    kinds: dict[Kind, str] = {"lapse": _LAPSE_FOLDER, "parking": _PARKING_FOLDER}
    folders = _card_folders(path)
    return next((kind for kind, pattern in kinds.items() if any(re.fullmatch(pattern, f) for f in folders)), None)


def _of_make(make: Make, groups: dict[str, str], stamp: datetime | None, path: Path) -> Name:
    folders, channel = _card_folders(path), groups.get("channel", "")
    role = make.roles.get(channel, "unknown")
    if any(re.fullmatch(r"interior|incabin_rec|extra_\w+", folder) for folder in folders):
        role = "cabin"
    kinds: tuple[Kind, ...] = ("lapse", "parking", "event")
    in_event_folder = any(re.fullmatch(_EVENT_FOLDER, folder) for folder in folders)
    kind = next((kind for kind in kinds if kind in groups), None) or ("event" if in_event_folder else "normal")
    count = int(groups.get("count", 0)) if "series" in groups else None
    return Name(make, make.name + groups.get("series", ""), channel, role, stamp, count, kind, "copy" in groups)


def _of_openpilot(route: str, minute: int, camera: str) -> Name:
    began = stamp_in(route[-20:].replace("--", " "))
    stamp, channel = began and began + timedelta(minutes=minute), "F" if camera == "Q" else camera
    return Name(_OPENPILOT, route, channel, _OPENPILOT.roles[channel], stamp, minute, is_copy=camera == "Q")


def _of_any_camera(path: Path) -> Name:
    """Whatever is left of the name without its clock, counter and channel is its series."""
    rest, stamp, count = path.stem.lower(), stamp_in(path.stem), None
    if stamp:
        rest = _STAMP.sub("#", path.stem, count=1).lower()
    channel = ""
    if found := _CHANNEL.search(rest) or _CHANNEL.fullmatch(path.parent.name.lower()):
        channel, rest = found[1] or found[2], rest.replace(found[0], "", 1)
    role: Role = next((role for role, words in _WORDS.items() if channel in words.split("|")), "unknown")
    if counter := re.search(r"(?<=#)[-_ ]0\d{2,8}$" if stamp else r"[0-9]{1,9}$", rest):
        count, rest = None if stamp else int(counter[0]), rest[: counter.start()]
    return Name(None, rest, channel.upper(), role, stamp, count)


def _moment(text: str) -> datetime | None:
    digits = re.sub(r"\D", "", text).rjust(14, "_").replace("__", "20")
    try:
        year, *others = int(digits[:4]), *(int(digits[i : i + 2]) for i in range(4, 14, 2))
        return datetime(year, *others) if 1900 < year < 2200 else None  # type: ignore[arg-type]
    except ValueError:
        return None
