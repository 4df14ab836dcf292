"""Offline audit of dashcam video, cockpit video and IMU logs for fatigue and distraction."""

import os
from typing import TYPE_CHECKING, Any

from vidaudit.errors import AuditError

if TYPE_CHECKING:
    from vidaudit.api import Audit, Scanned, open_results, scan

__all__ = ["Audit", "AuditError", "Scanned", "open_results", "scan"]
__version__ = "0.2.0"

# These libraries report their use unless told not to before they load. Every worker imports this package first.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0")


def __getattr__(name: str) -> Any:
    """The interface loads on first use, so that `--help` and workers do not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module 'vidaudit' has no attribute '{name}'")
    from vidaudit import api

    return getattr(api, name)
