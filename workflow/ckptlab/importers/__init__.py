"""Other tools' results, and our own export, as rows of the measurement table."""
