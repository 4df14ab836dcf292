"""Logs to SI tables, and those to signals."""
