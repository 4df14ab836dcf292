import os
import re
import shutil
import subprocess
import sys

import pytest

from vidaudit.vision.inventory import export_networks
from vidaudit.vision.store import network_path
from vidaudit.weights import SHIPPED_MODELS


@pytest.mark.skipif(sys.platform != "linux", reason="it looks where ONNX Runtime writes on Linux")
def test_running_a_network_leaves_no_device_id(networks, tmp_path):
    code = "import sys, vidaudit.vision.networks as n; n.open_session(sys.argv[1], 'cpu')"
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "ORT_DISABLE_TELEMETRY": "0"}
    command = [sys.executable, "-c", code, network_path("iris", "cpu", SHIPPED_MODELS)]
    subprocess.run(command, env=os.environ | home, check=True)
    assert list(tmp_path.iterdir()) == []


WEEK = """
set -e
ip link set lo up
vidaudit() { "$PYTHON" -m vidaudit "$@"; }
vidaudit scan trips --out week.pdf
vidaudit report week.audit --out all.html
"$PYTHON" -m vidaudit review week.audit --no-browser > review.log &
until grep -q http review.log; do sleep 0.2; done
"$PYTHON" -c "import urllib.request as u; print(u.urlopen('$(grep -o 'http.*' review.log)queue').read())"
kill $!
"""


def test_a_scan_a_report_and_a_review_open_no_outside_connection(networks, samples, tmp_path):
    if not all(map(shutil.which, ("unshare", "strace", "ip"))) or subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("it needs strace, and a network namespace of its own")
    shutil.copytree(samples / "fleet" / "van-12", tmp_path / "trips")
    export_networks(SHIPPED_MODELS, tmp_path / "kit")
    (home := tmp_path / "home").mkdir()
    env = {"PATH": os.environ["PATH"], "HOME": home, "VIDAUDIT_MODELS": tmp_path / "kit", "PYTHON": sys.executable}
    trace = ["strace", "-f", "--seccomp-bpf", "-o", "trace.log", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    command = ["unshare", "-rn", *trace, "bash", "-c", WEEK]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=600)
    assert (done.returncode, "reviewer" in done.stdout) == (0, True), done.stderr
    called = re.findall(r'sin6?_port=htons\((\d+)\).*?"([^"]+)"', (tmp_path / "trace.log").read_text())
    assert [address for port, address in called if port != "53"] == [address for _, address in called] == ["127.0.0.1"]
    assert [path for path in home.rglob("*") if path.is_file() and "fontconfig" not in path.parts] == []
