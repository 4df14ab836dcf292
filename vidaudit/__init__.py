"""Offline audit of dashcam video, cockpit video and IMU logs for fatigue and distraction."""

import os

__version__ = "0.2.0"

# These libraries report their use unless told not to before they load. Every worker imports this package first.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0")
