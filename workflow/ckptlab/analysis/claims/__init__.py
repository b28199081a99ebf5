"""Holds a paper's claims and figures against the measurement table."""
