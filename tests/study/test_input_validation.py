"""Study, site and paper files and --set: text is preserved, limits apply, and all errors are reported together."""

import os
import subprocess
import sys
import time

import pytest

from ckptlab.errors import UserError
from ckptlab.papers.loading import load_paper
from ckptlab.site.loading import load_site
from ckptlab.study.loading import load_study
from ckptlab.units import GIB, MIB
from papers.making import STUDY as PAPER_STUDY
from papers.making import paper_of

STUDY = """\
mesh: {r: 32, theta: 32, phi: 8, vpar: 8}
points: [{ranks_r: 2}]
methods: [para]
"""
SITE = """\
scheduler: local
scratch: s
partitions: [{name: a, nodes: 1, cores_per_node: 2, memory_per_node: 4G}]
"""
PAPER = """\
authors: Nobody
year: 2020
machine: Theirs
claims: [{name: a, says: b, where: 3.10, not_testable: no}]
"""
LOADERS = {"study": (load_study, STUDY), "site": (load_site, SITE), "paper": (load_paper, PAPER)}
AMBIGUOUS_SCALARS = ["no", "On", "true", "False", "1.10", "007", "1_000", "1e3", "0x1F", "2026-01-02", "12", "1.5"]
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 28))
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 28))


@pytest.fixture
def load_file(tmp_path):
    def load_text(file_type, text, *arguments):
        (tmp_path / "input.yaml").write_text(text)
        return LOADERS[file_type][0](str(tmp_path / "input.yaml"), *arguments)

    return load_text


def get_error_lines(load, *arguments, **options):
    start_seconds = time.process_time()
    with pytest.raises(UserError) as error:
        load(*arguments, **options)
    assert time.process_time() - start_seconds < 5
    return str(error.value).splitlines()


def assert_one_line_each(lines, fragments):
    assert [sum(fragment in line for line in lines) for fragment in fragments] == [1] * len(fragments), lines
    assert len(lines) == len(fragments), lines


@pytest.mark.parametrize("text", AMBIGUOUS_SCALARS)
def test_text_is_preserved_as_typed(load_file, text):
    entry = f"{{method: para, label: {text}, hints: {{{text}: {text}}}}}"
    from_file = load_file("study", STUDY.replace("para", entry) + f"name: {text}")
    from_overrides = load_file("study", STUDY, [f"name={text}", f"methods=[{entry}]"])
    for study in (from_file, from_overrides):
        assert (study.name, study.methods[0].label, study.methods[0].settings.hints) == (text, text, {text: text})
    site = load_file("site", SITE + f"account: {text}\nenvironment: {{NO: {text}}}\nlauncher_options: [{text}]")
    assert (site.account, site.environment, site.launcher_options) == (text, {"NO": text}, (text,))
    paper = load_file("paper", PAPER + f"title: {text}")
    assert (paper.title, paper.claims[0].where) == (text, "3.10")


def test_numbers_and_booleans_are_converted_where_the_key_expects_them(load_file):
    study = load_file("study", STUDY + "rounds: 010\nseed: 1_000\nfit: yes\nkeep_checkpoints: Off\ntimeout: .50")
    assert (study.rounds, study.seed, study.fit, study.keep_checkpoints, study.timeout) == (10, 1000, True, False, 0.5)


def test_aliases_merge_keys_and_valid_tags_are_accepted(load_file):
    text = STUDY.replace("[{ranks_r: 2}]", "[&first {ranks_r: 2}, {<<: *first, mu: !!int 3}]") + "name: !!str 5"
    study = load_file("study", text)
    assert [(point.ranks_r, point.mu) for point in study.points] == [(2, 1), (2, 3)]


def test_single_letter_size_suffixes_are_binary(load_file):
    assert load_file("study", STUDY, ["stripe_size=1m"]).methods[0].settings.stripe_size == MIB
    assert load_file("site", SITE).partitions[0].memory_per_node == 4 * GIB


@pytest.mark.parametrize("file_type", LOADERS)
@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param(ALIAS_BOMB, "limit of 250,000 keys and values", id="nested aliases"),
        pytest.param(MERGE_BOMB, "limit of 250,000 keys and values", id="nested merges"),
        pytest.param(f"a: &a {'x' * MIB}\nb: [{'*a, ' * 9}]", "limit of 8 MiB of text", id="aliased text"),
        pytest.param("a: " + "[" * 40 + "]" * 40, "limit of 32 levels", id="deep nesting"),
        ("settings: &a {hints: *a}", "alias *a is inside the value that it refers to"),
        ("name: !!float abc", "'abc' is not a valid !!float"),
        ("name: !!bool maybe", "'maybe' is not a valid !!bool"),
        ("name: !!set {a}", "tag !!set is not supported"),
        ("name: !!int [1]", "tag !!int is not supported"),
        ("? [a]\n: b", "a key must be text"),
        ('name: "a\\0"', "NUL character"),
    ],
)
def test_invalid_yaml_is_rejected_with_its_line_number(load_file, file_type, text, message):
    (line,) = get_error_lines(load_file, file_type, LOADERS[file_type][1] + text)
    assert line.startswith("input.yaml, line ")
    assert message in line


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (f"stripe_size={'9' * 400}", "must be less than 8 EiB"),
        (f"timeout={'9' * 400}", "must be at most 1e+15 seconds"),
        (f"rounds={'9' * 5000}", "rounds is"),
        (f"points[{'9' * 5000}].mu=1", "999"),
        ("hints" + ".a" * 5000 + "=1", "write key=value"),
        ("settings=&a {hints: *a}", "alias *a"),
        ("tree=missing.yaml", "missing.yaml, which is not a file"),
        (f"points=[{'{}, ' * 10_001}]", "10,001 entries, but the limit is 10,000"),
        (f"methods=[{'sync, ' * 10_001}]", "limit of 10,000 combinations"),
        (f"hints={{a: &v {list(range(999))}, b: *v, c: *v}}", "1 to 1000 combinations"),
    ],
    ids=range(10),
)
def test_invalid_override_is_rejected_with_a_short_message(load_file, override, message):
    line = get_error_lines(load_file, "study", STUDY, [override])[0]
    assert message in line
    assert len(line) < 1000


def test_study_with_a_million_points_is_rejected_while_parsing(load_file):
    (line,) = get_error_lines(load_file, "study", "points:\n" + "- mu: 1\n" * 1_000_000)
    assert "limit of 250,000" in line


def test_study_with_too_many_trials_is_rejected(load_file):
    (line,) = get_error_lines(load_file, "study", STUDY, ["rounds=10000", f"hints.a={list(range(101))}"])
    assert "1,010,000 trials, but the limit is 1,000,000" in line


def test_all_study_errors_are_reported_once(load_file):
    text = """\
mesh: {r: 0, thetta: 32, phi: 8, vpar: 8}
points: [{mu: -1}, {mu: 2}]
methods: [sinc, {method: direct, io: bufered, chunked: true}, para, pacnt]
settings: {stripe_size: 1MB, transfer: [collective, solo]}
loads: [{nodes: 0}, {duty: 2}]
round: 3
fit: maybe
"""
    fragments = ["mesh.r is 0", "mesh.thetta", "points[0].mu", "'sinc'", "methods[1].io", "methods[1].chunked"]
    fragments += ["settings.stripe_size", "settings.transfer", "loads[0]", "loads[1]", "round is not", "fit is"]
    assert_one_line_each(get_error_lines(load_file, "study", text), fragments)


def test_all_points_that_exceed_the_mesh_are_reported(load_file):
    lines = get_error_lines(load_file, "study", STUDY, ["points=[{ranks_r: 33}, {ranks_theta: 40}]"])
    assert_one_line_each(lines, ["points[0].ranks_r is 33", "points[1].ranks_theta is 40"])


def test_all_site_errors_are_reported_once(load_file):
    text = SITE.replace("local", "slurn").replace("nodes: 1", "node: 1").replace("4G", "big")
    assert_one_line_each(get_error_lines(load_file, "site", text), ["'slurn'", "node is not", "memory_per_node is"])


def test_all_paper_errors_are_reported_once(tmp_path):
    ratio = {"kind": "ratio", "of": "para", "against": "sync", "expect": {"at_least": 4}}
    claims = [ratio | {"of": "parra"}, ratio | {"at": 2}, ratio | {"study": "absent"}, ratio | {"study": "broken"}]
    studies = {"sweep": PAPER_STUDY, "broken": PAPER_STUDY | {"rounds": 0}}
    lines = get_error_lines(paper_of, tmp_path, *claims, studies=studies)
    assert_one_line_each(lines, ["claims[0]", "claims[1]", "'absent'", "studies.broken: rounds is 0"])


def test_error_list_is_truncated(load_file):
    lines = get_error_lines(load_file, "study", STUDY, [f"points=[{'{mu: 0}, ' * 5000}]"])
    assert (len(lines), lines[-1]) == (51, "Only the first 50 errors are listed.")


def test_non_ascii_name_is_printed_under_an_ascii_locale(lab):
    environment = {"LC_ALL": "POSIX", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-m", "ckptlab", "plan", lab.study(name="Zoë")]
    assert b"Zo\\xeb" in subprocess.check_output(command, cwd=lab.folder, env=os.environ | environment)
