"""Browserbase's and Steel's APIs, as translations onto our own services."""
