"""The results folder and the measurement table."""
