"""Published results as data: the format of a paper's file, and the runs that bear on it."""
