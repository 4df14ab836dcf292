"""The manifest of fetched networks, and the small weights that ship with vidaudit."""
