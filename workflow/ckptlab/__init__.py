"""Reproducible checkpoint I/O experiments."""
