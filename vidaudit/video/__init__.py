"""Timed frames and gaps."""
