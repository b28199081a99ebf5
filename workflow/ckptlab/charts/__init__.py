"""Altair charts of the frames that analysis returns."""
