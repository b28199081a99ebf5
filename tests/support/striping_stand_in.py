"""A stand-in for lfs, beegfs-ctl and beegfs, on a file system with four targets. It stripes nothing."""

import json
import os
import re
import sys
from pathlib import Path

TARGETS = 4
SHOWN = {
    "lfs": "{path}\nlmm_stripe_count:  {count}\nlmm_stripe_size:   {size}\nlmm_pattern:       raid0",
    "beegfs": "+ Type: RAID0\n+ Chunksize: {kib}K\n+ Number of storage targets: desired: {asked}; actual: {count}",
}


def put_on_path(folder, name):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!{sys.executable}\n{Path(__file__).read_text()}")
    (folder / name).chmod(0o755)
    return folder


def main():
    program, path, options = Path(sys.argv[0]), Path(sys.argv[-1]), " ".join(sys.argv[1:-1])
    state = program.with_name("patterns.json")
    patterns = json.loads(state.read_text()) if state.exists() else {}
    if re.match("setstripe|--setpattern|entry set", options):
        if os.environ.get("STAND_IN_REFUSES"):
            sys.exit("Operation not permitted")
        count = re.search(r"--(?:stripe-count|num-?targets)=(-?\d+)", options)
        size = re.search(r"--(?:stripe-size|chunk-?size)=(\d+)(?:K|k|KiB)$", options)
        patterns[str(path)] = [int(count[1]) if count else 1, int(size[1]) if size else 1024]
        state.write_text(json.dumps(patterns))
    else:
        asked, kib = patterns.get(str(path.parent), [1, 1024])
        count = TARGETS if asked == -1 else min(asked, TARGETS)
        shown = SHOWN[program.name.removesuffix("-ctl")]
        print(shown.format(path=path, count=count, asked=max(asked, 0), size=kib * 1024, kib=kib))


if __name__ == "__main__":
    main()
