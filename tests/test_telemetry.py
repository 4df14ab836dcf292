import os
import subprocess
import sys

import pytest

from vidaudit.vision.store import network_path
from vidaudit.weights import SHIPPED_MODELS


@pytest.mark.skipif(sys.platform != "linux", reason="it looks where ONNX Runtime writes on Linux")
def test_running_a_network_leaves_no_device_id(networks, tmp_path):
    code = "import sys, vidaudit.vision.networks as n; n.open_session(sys.argv[1], 'cpu')"
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "ORT_DISABLE_TELEMETRY": "0"}
    command = [sys.executable, "-c", code, network_path("iris", "cpu", SHIPPED_MODELS)]
    subprocess.run(command, env=os.environ | home, check=True)
    assert list(tmp_path.iterdir()) == []
