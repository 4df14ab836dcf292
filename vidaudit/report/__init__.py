"""Stored results to HTML, PDF and CSV."""
