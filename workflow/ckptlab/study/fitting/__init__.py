"""Shrinks a study until it fits a site."""
