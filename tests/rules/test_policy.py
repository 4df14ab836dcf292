import pytest

from tests.rules.stories import SHUT, told
from vidaudit.errors import UsageError
from vidaudit.rules.policy import load_policy, stored_policy


def own(tmp_path, text):
    (tmp_path / "ours.toml").write_text(text, encoding="utf-8-sig")
    return load_policy(str(tmp_path / "ours.toml"))


def test_a_file_changes_only_what_it_names(tmp_path):
    policy = own(tmp_path, 'extends = "fleet"\n[eyes_closed]\nmin_duration_s = 1\n')
    assert (policy.name, policy.yawn) == ("ours", load_policy("fleet").yawn)
    assert told(10, (1.5, SHUT), 10, policy=policy) == [("eyes_closed", 10, 11.5)]


def test_a_changed_threshold_does_not_keep_the_shipped_basis(tmp_path):
    assert "ours" in own(tmp_path, "[eyes_closed]\nmin_duration_s = 1\n").eyes_closed.basis


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[eyes_closed]\nmin_duraton_s = 1", "eyes_closed.min_duraton_s"),
        ("[eyes_clsoed]\nenabled = false", "eyes_clsoed"),
        ("[yawn]\nmin_duration_s = -1", "yawn.min_duration_s"),
        ('extends = "flet"', "extends"),
        ("[taught.smoking]", "built in"),
        ("[yawn", "TOML"),
        ("yawn = 3", "yawn"),
        ("defaults = 3", "defaults"),
        ("[nod]\nsunk = { full_at = 0.2 }", "nod.sunk"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, named):
    with pytest.raises(UsageError, match=named):
        own(tmp_path, text)


@pytest.mark.parametrize(
    "text", ["[visibility]\nmin_face_px = 30", "[nod.sunk]\nadds = 0.1", "[phases]\nlevel_fpm = 200"]
)
def test_the_hash_covers_every_threshold(tmp_path, text):
    assert own(tmp_path, text).sha256 != own(tmp_path, "").sha256


def test_a_stored_policy_that_lacks_a_rule_or_a_key_opens():
    policy = load_policy("cockpit")
    stored = policy.model_dump(mode="json")
    assert stored_policy(stored).sha256 == policy.sha256
    del stored["nod"], stored["yawn"]["hold"]
    assert stored_policy(stored) == policy


def test_defaults_reach_every_rule_that_does_not_say_otherwise(tmp_path):
    policy = own(tmp_path, "[defaults]\nmin_speed_kmh = 5\n[taught.vaping]\nseverity = 'low'")
    speeds = [policy.rule(name).min_speed_kmh for name in ("yawn", "vaping", "looking_away")]
    assert speeds == [5, 5, 10]


def test_citations_say_whom_they_bind():
    fleet, cockpit = load_policy("fleet"), load_policy("cockpit")
    assert all("commercial vehicles in the US" in fleet.rule(name).basis for name in ("phone_call", "phone_use"))
    assert "passenger flights" in cockpit.smoking.basis
    assert "Part 121 allows none" in cockpit.rest_overrun.basis
