"""IOR 3 and 4: its text, JSON and CSV output."""
