"""Stills and clips of events, for the report and the review page."""
