"""Carrying out a run: builds, launches, and recovery after an interruption."""
