from pathlib import Path

import pytest

from vidaudit.trips.names import MAKES, card_of, read_name

NAMES = """
DCIM/Movie/2026_0601_162734_113670F.MP4              Viofo     road    normal  2026-06-01T16:27:34
DCIM/Movie/2026_0601_162734_113671I.MP4              Viofo     cabin   normal  2026-06-01T16:27:34
DCIM/Movie/RO/2026_0601_162734_R.MP4                 Viofo     rear    event   2026-06-01T16:27:34
DCIM/Movie/2026_0601_162734_113670T.MP4              Viofo     road    normal  2026-06-01T16:27:34
DCIM/Movie/Parking/2026_0601_162734_113670PI.MP4     Viofo     cabin   parking 2026-06-01T16:27:34
DCIM/Movie/20260406142122_000022.MP4                 Viofo     unknown normal  2026-04-06T14:21:22
DCIM/Movie/20260601_080000_0011F.MP4                 Viofo     road    normal  2026-06-01T08:00:00
DCIM/Movie/20260601_230000_0021PR.MP4                Viofo     rear    parking 2026-06-01T23:00:00
DCIM/200video/front/20260728141441_0060.mp4          DDPai     road    normal  2026-07-28T14:14:41
DCIM/200video/rear/G_20260728141441_0010_A.mp4       DDPai     unknown event   2026-07-28T14:14:41
Normal/Cabin/NO20260712-195504-000000C.MP4           70mai     cabin   normal  2026-07-12T19:55:04
BlackVue/Record/20170708_221449_NF.mp4               BlackVue  road    normal  2017-07-08T22:14:49
BlackVue/Record/20170708_221449_IF.mp4               BlackVue  road    parking 2017-07-08T22:14:49
BlackVue/Record/20170708_221449_NIL.mp4              BlackVue  cabin   normal  2017-07-08T22:14:49
BlackVue/Record/20170708_221449_OO.mp4               BlackVue  cabin   event   2017-07-08T22:14:49
BlackVue/Record/20170708_221449_PR.mp4               BlackVue  rear    parking 2017-07-08T22:14:49
Normal/20251211_184930_01110_N_A.MP4                 Vantrue   road    normal  2025-12-11T18:49:30
Event/20251211_184930_01110_E_B.MP4                  Vantrue   cabin   event   2025-12-11T18:49:30
Parking/20251211_184930_01110_P_C.MP4                Vantrue   rear    parking 2025-12-11T18:49:30
Normal/Interior/NO20260712-195504-000000I.MP4        70mai     cabin   normal  2026-07-12T19:55:04
Event/Back/EV20260712-195504-000000B.MP4             70mai     rear    event   2026-07-12T19:55:04
Lapse/LA20260712-195504-000000.MP4                   70mai     unknown lapse   2026-07-12T19:55:04
cont_rec/REC_20260528_175357_F.MP4                   Thinkware road    normal  2026-05-28T17:53:57
evt_rec/EVT_2026_05_28_17_53_57_R.MP4                Thinkware rear    event   2026-05-28T17:53:57
incabin_rec/EXT_20260528_175357_I.MP4                Thinkware cabin   normal  2026-05-28T17:53:57
Video/260314_081500_001_FH.MP4                       Nextbase  road    normal  2026-03-14T08:15:00
Protected/260314_081500_001_BL.MP4                   Nextbase  unknown event   2026-03-14T08:15:00
DCIM/104UNSVD/GRMN0240.MP4                           Garmin    unknown normal  -
DCIM/104TLPSE/GRMN0241.MP4                           Garmin    unknown lapse   -
DCIM/103PARKM/GRMN0242.MP4                           Garmin    unknown parking -
TeslaCam/RecentClips/2025-12-21_20-59-54-front.mp4   Tesla     road    normal  2025-12-21T20:59:54
TeslaCam/SavedClips/2025-12-21_21-00/2025-12-21_20-59-54-left_pillar.mp4 Tesla side event 2025-12-21T20:59:54
DCIM/100GOPRO/GH020001.MP4                           GoPro     unknown normal  -
DCIM/100GOPRO/GOPR0001.MP4                           GoPro     unknown normal  -
DCIM/100GOPRO/GXAB9555.MP4                           GoPro     unknown normal  -
front_norm/2026_03_14_081500_00_F.MP4                Wolfbox   road    normal  2026-03-14T08:15:00
extra_emer/2026_03_14_081500_00_I.MP4                Wolfbox   cabin   event   2026-03-14T08:15:00
H20190808-095851P1N2P0.avi                           MDVR      unknown normal  2019-08-08T09:58:51
CH1-20260314-081500.ts                               MDVR      unknown normal  2026-03-14T08:15:00
"""
ROWS = [line.split() for line in NAMES.strip().splitlines()]


@pytest.mark.parametrize(("name", "make", "role", "kind", "stamp"), ROWS)
def test_a_name_gives_its_make_camera_and_clock(name, make, role, kind, stamp):
    path = Path("van7", name)
    read = read_name(path)
    assert (read.make.name, read.role, read.kind) == (make, role, kind)
    assert (read.stamp.isoformat() if read.stamp else "-") == stamp
    assert card_of(path.parent) == Path("van7")


def test_every_pattern_has_an_example():
    assert {read_name(Path(row[0])).make.pattern for row in ROWS} == {make.pattern for make in MAKES}


def test_an_impossible_date_is_no_clock():
    read = read_name(Path("2026_1399_162734_113670F.MP4"))
    assert (read.make, read.stamp) == (None, None)
