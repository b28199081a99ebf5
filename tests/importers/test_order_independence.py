"""The measurement table depends on the set of imported lines, and not on how they were split, ordered or repeated."""

import tempfile
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ckptlab.importers.importing import import_files
from ckptlab.importers.source import Choices
from ckptlab.results.run_folder import run_folders
from support.importer import Importer, build_reframe_perflog, build_reframe_report, ior_text

# Few distinct values, so that rows agree by coincidence and the roles of columns change as rows accumulate.
COLUMNS = {
    "stalls": st.sampled_from(["0", "0", "0", "1", "2", ""]),
    "state": st.sampled_from(["0", "1", "degraded"]),
    "mpi": st.sampled_from(["4.1.6", "4.1.6", "4.2", "main"]),
    "bytes": st.integers(1000, 1040),
    "block_size": st.sampled_from(["1", "2", "0.5"]),
    "jobid": st.integers(1, 99),
}
SITES = ("alps", "lumi")
# Each example runs several imports, so shrinking a failure would take minutes.
WITHOUT_SHRINKING = settings(phases=[Phase.generate])


@st.composite
def generate_history(draw):
    """A CSV's header and lines. `osts` has one or two values a day."""
    names = draw(st.lists(st.sampled_from(list(COLUMNS)), unique=True, max_size=3))
    lines = []
    for day in range(draw(st.sampled_from([1, 3, 8, 24]))):
        for osts in draw(st.sampled_from([[4], [4], [8], [4, 8]])):
            cells = [date(2026, 1, 1) + timedelta(day), draw(st.integers(11, 13)), osts]
            lines.append(",".join(map(str, cells + [draw(COLUMNS[name]) for name in names])) + "\n")
    return ",".join(["date", "Bandwidth (GiB/s)", "osts", *names]) + "\n", lines


@st.composite
def generate_parts(draw, lines):
    """Shuffled, overlapping subsets that together have every line."""
    part_count = draw(st.integers(1, 3))
    memberships = [draw(st.sets(st.integers(0, part_count - 1), min_size=1, max_size=2)) for _ in lines]
    parts = [[line for line, member in zip(lines, memberships, strict=True) if n in member] for n in range(part_count)]
    return [draw(st.permutations(part)) for part in parts if part]


def assert_same_rows(actual, expected):
    tables = [each.table().drop(columns="source").sort_values("id", ignore_index=True) for each in (actual, expected)]
    pd.testing.assert_frame_equal(*tables)


def import_content(importer, content, name, **options):
    assert importer.outcome(content, name, **options).reason is None


@settings(WITHOUT_SHRINKING, max_examples=25)
@given(st.data())
def test_csv_rows_and_series_do_not_depend_on_the_order_or_number_of_imports(data):
    with tempfile.TemporaryDirectory() as directory:
        whole, split = Importer(Path(directory, "whole")), Importer(Path(directory, "split"))
        imports, line_count = [], 0
        for site in SITES:
            header, lines = data.draw(generate_history())
            line_count += len(lines)
            import_content(whole, header + "".join(lines), f"{site}.csv", site=site)
            if data.draw(st.booleans()):
                lengths = {len(lines), *data.draw(st.lists(st.integers(1, len(lines)), max_size=2))}
                imports += [(site, f"{site}/log.csv", header + "".join(lines[:length])) for length in sorted(lengths)]
            else:
                parts = enumerate(data.draw(generate_parts(lines)))
                imports += [(site, f"{site}/{number}.csv", header + "".join(part)) for number, part in parts]
        for site, name, content in data.draw(st.permutations(imports)):
            import_content(split, content, name, site=site)
        assert len(whole.table()) == line_count
        assert_same_rows(split, whole)

        directories = run_folders(split.results)
        site, name, content = data.draw(st.sampled_from(imports))
        import_content(split, content, name, site=site)
        assert run_folders(split.results) == directories


@settings(WITHOUT_SHRINKING, max_examples=15)
@given(generate_history(), st.data())
def test_after_replace_the_table_is_that_of_the_last_version_alone(history, data):
    header, lines = history
    with tempfile.TemporaryDirectory() as directory:
        corrected, fresh = Importer(Path(directory, "corrected")), Importer(Path(directory, "fresh"))
        for _ in range(data.draw(st.integers(2, 3))):
            edited = list(lines)
            index = data.draw(st.integers(0, len(lines) - 1))
            day, _, rest = lines[index].split(",", 2)
            edited[index] = f"{day},{data.draw(st.integers(11, 14))},{rest}"
            content = header.replace("GiB", data.draw(st.sampled_from(["GiB", "GB"]))) + "".join(edited)
            import_content(corrected, content, "log.csv", replace=True)
        import_content(fresh, content, "log.csv")
        assert_same_rows(corrected, fresh)


TOOL_OUTPUTS = [
    *(ior_text([("write", 100)] * count, began=f"Mon Mar  {day} 10:00:00 2026") for day in (1, 2) for count in (1, 2)),
    *(build(day) for build in (build_reframe_report, build_reframe_perflog) for day in (2, 3)),
    build_reframe_perflog(2) + build_reframe_perflog(3),
]


@settings(WITHOUT_SHRINKING, max_examples=10)
@given(st.lists(st.sampled_from(TOOL_OUTPUTS), min_size=2, max_size=6))
def test_ior_and_reframe_rows_do_not_depend_on_the_order_or_number_of_imports(contents):
    with tempfile.TemporaryDirectory() as directory:
        whole, split = Importer(Path(directory, "whole")), Importer(Path(directory, "split"))
        paths = [whole.write(str(number), content) for number, content in enumerate(sorted(set(contents)))]
        assert not any(outcome.reason for outcome in import_files(paths, whole.results, Choices()).outcomes)
        for number, content in enumerate(contents):
            import_content(split, content, str(number))
        assert_same_rows(split, whole)
