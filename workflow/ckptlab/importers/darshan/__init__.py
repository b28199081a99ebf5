"""Darshan logs, through PyDarshan."""
