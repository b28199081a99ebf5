"""Pure functions from a DataFrame to a DataFrame."""
