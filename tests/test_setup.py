"""Proxies, a strict pip, containers and Windows."""

import hashlib
import os
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from vidaudit import files
from vidaudit.errors import UsageError
from vidaudit.report.write import check_output
from vidaudit.vision import store


class Proxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_error(407)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("source", store.manifest()["sources"])
def test_a_proxy_that_wants_a_password_is_named_as_the_cause(tmp_path, source):
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.upper().endswith("PROXY") and name[:4] != "PIP_"
        }
        env |= {"HTTPS_PROXY": f"http://me:secret@127.0.0.1:{proxy.server_port}", "PIP_CONFIG_FILE": os.devnull}
        env["HF_HUB_CACHE"] = str(tmp_path)
        code = f"from vidaudit.vision.store import *\ntry: fetch({source!r}, Path())\nexcept AuditError as e: print(e)"
        done = subprocess.run([sys.executable, "-c", code], env=env, cwd=tmp_path, capture_output=True, text=True)
        proxy.shutdown()
    assert ("407" in done.stdout, "HTTPS_PROXY" in done.stdout, "secret" in done.stdout, done.stderr) == (
        True,
        True,
        False,
        "",
    )


def test_a_strict_pip_fetches_quietly(tmp_path, monkeypatch, capfd):
    with zipfile.ZipFile(wheel := tmp_path / "nets-1.0-py3-none-any.whl", "w") as archive:
        archive.writestr("nets-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: nets\nVersion: 1.0\n")
        archive.writestr("nets-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    own = {"requirement": "nets==1.0", "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest()}
    monkeypatch.setitem(store.manifest()["sources"], "nets", store.manifest()["sources"]["mediapipe"] | own)
    for name, value in {"REQUIRE_HASHES": 1, "REQUIRE_VIRTUALENV": 1, "NO_INDEX": 1, "FIND_LINKS": tmp_path}.items():
        monkeypatch.setenv(f"PIP_{name}", str(value))
    (folder := tmp_path / "fetched").mkdir()
    assert store.fetch("nets", folder).read_bytes() == wheel.read_bytes()
    assert capfd.readouterr() == ("", "")


def test_every_source_is_pinned():
    assert all(
        "==" in each.get("requirement", "") or len(each["commit"]) == 40
        for each in store.manifest()["sources"].values()
    )


def test_nothing_tells_users_to_install_the_project_by_name(samples):
    """It is installed from a clone, so that name would fetch someone else's package."""
    pages = [*samples.parent.glob("*.md"), *samples.parent.glob("docs/*.md"), *samples.parent.glob("vidaudit/**/*.py")]
    assert [path.name for path in pages if "vidaudit[" in path.read_text(encoding="utf-8")] == []


def test_workers_follow_a_containers_quota():
    """In a mount namespace of the test's own, with stand-ins for the files of both versions of cgroups."""
    quota = """mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir cpu && touch cgroup.controllers &&
        echo 100000 100000 >cpu.max && echo 100000 | tee cpu/cpu.cfs_quota_us >cpu/cpu.cfs_period_us &&
        cd / && exec "$@"
    """
    inside = ["unshare", "--map-root-user", "--mount", "sh", "-c", quota, "sh"]
    if sys.platform != "linux" or subprocess.run([*inside, "true"], capture_output=True).returncode:
        pytest.skip("no mount namespace can be made here")
    code = "from vidaudit.workers import Workers; print(Workers().jobs)"
    assert subprocess.run([*inside, sys.executable, "-c", code], capture_output=True, text=True).stdout == "1\n"


def test_on_windows_a_file_swapped_for_one_of_its_size_and_time_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_CTIME_IS_BIRTH", True)
    marks = []
    for content in (b"one", b"one", b"two"):
        (path := tmp_path / "clip.mp4").write_bytes(content)
        os.utime(path, (0, 0))
        marks.append(files.change_mark(path))
    assert marks[0] == marks[1] != marks[2]


def test_a_report_that_is_held_open_is_refused_before_the_scan(tmp_path, monkeypatch):
    def held(*_):
        raise PermissionError(13, "it is being used by another process")

    (tmp_path / "week.html").touch()
    monkeypatch.setattr(Path, "replace", held)
    with pytest.raises(UsageError, match=r"week\.html: .*close it"):
        check_output(tmp_path / "week.pdf")
