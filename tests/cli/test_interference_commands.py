LOADS = [{"block": "1MiB", "transfer_size": "64KiB", "alone_time": "50ms"}]


def test_an_interference_run_is_compared_advised_on_and_repeated(lab, build):
    printed = lab("run", lab.study(loads=LOADS, rounds=2, rounds_per_launch=2))
    assert "the load writes about" in printed.stderr
    assert "its slowdown" in printed.stdout
    slowdowns = lab.json("compare", "--by", "load")
    assert [(row["method"], row["rounds"], row["overlap"] >= 0.9) for row in slowdowns] == [
        ("direct", 2, True),
        ("sync", 2, True),
    ]
    assert [row["load"] for row in lab.json("advise")] == [None]
    assert [row["load"] for row in lab.json("advise", "--busy")] == [slowdowns[0]["load"]]

    (original,) = (lab.folder / "results").glob("2*")
    lab("run", "--from", original, "--site", lab.site(), "--results", "again")
    first, second = (lab.json("export", "--results", folder) for folder in ("results", "again"))
    keys = ("point", "method", "load", "role", "round", "position", "settings")
    assert [[row[key] for key in keys] for row in first] == [[row[key] for key in keys] for row in second]
    assert {row["site"] for row in second} == {"here"}
    assert "--set cannot go with --from" in lab("run", "--from", "tiny", "--set", "rounds=1", code=2).stderr
