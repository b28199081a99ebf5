"""Shell scripts in place of a site's programs."""


def write_programs(directory, **scripts):
    """Returns the directory, for PATH."""
    directory.mkdir(exist_ok=True)
    for name, script in scripts.items():
        (directory / name).write_text(f"#!/bin/sh\n{script}\n")
        (directory / name).chmod(0o755)
    return directory
