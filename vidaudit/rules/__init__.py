"""Signals to events, as pure functions of a policy."""
