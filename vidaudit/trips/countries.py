"""On which side drivers sit in the country of a time zone or of a position."""

from functools import cache
from importlib.resources import files
from typing import Literal

# ISO codes of the countries and territories where traffic keeps left and steering wheels are on the right.
_RIGHT_HAND_DRIVE = (
    "AG AI AU BB BD BM BN BT BW CC CK CX CY DM FJ FK GB GD GG GY HK ID IE IM IN JE JM JP KE KI KN KY LC LK LS MO MS "
    "MT MU MV MW MY MZ NA NF NP NR NU NZ PG PK PN SB SC SG SH SR SZ TH TK TL TO TT TV TZ UG VC WS ZA ZM ZW"
)


def drive_side_in(time_zone: str | None) -> Literal["left", "right"] | None:
    """None for a zone that is no country's, such as UTC or an offset."""
    country = _countries().get(time_zone or "")
    return None if country is None else "right" if country in _RIGHT_HAND_DRIVE.split() else "left"


def time_zone_at(lat_deg: float, lon_deg: float) -> str:
    from tzfpy import get_tz  # its map is loaded only for the few trips that need it

    return get_tz(lon_deg, lat_deg)


@cache
def _countries() -> dict[str, str]:
    lines = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8").splitlines()
    return {fields[2]: fields[0] for fields in (line.split("\t") for line in lines if not line.startswith("#"))}
