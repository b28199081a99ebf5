"""Where to measure: site files, the built-in local site, and their ReFrame configuration."""
