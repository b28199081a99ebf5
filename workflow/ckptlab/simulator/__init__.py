"""Replays a cluster's jobs under checkpoint policies. docs/simulator.md describes the model."""
