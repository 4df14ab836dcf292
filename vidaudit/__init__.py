"""Offline audit of dashcam video, cockpit video and IMU logs for fatigue and distraction."""

__version__ = "0.1.0"
