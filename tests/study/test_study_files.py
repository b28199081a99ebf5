import pytest
import yaml

from ckptlab.errors import UserError
from ckptlab.study.loading import load_study, shipped_studies
from ckptlab.units import parse_duration, parse_size

SMALLEST = """\
name: layouts
workload: gysela
mesh: {r: 32, theta: 128, phi: 32, vpar: 32}
points:
  - {mu: 1, ranks_r: 2, ranks_theta: 1}
  - {mu: 2, ranks_r: 2, ranks_theta: 2}
methods: [sync, para, pacnt, par_r, direct]
rounds: 5
keep_checkpoints: false
"""


@pytest.fixture
def load(tmp_path):
    def load_text(*overrides, text=SMALLEST):
        path = tmp_path / "layouts.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_study(str(path), overrides)

    return load_text


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("round=3", "round is not a known key. Did you mean 'rounds'?"),
        ("mesh.thetta=3", "mesh.thetta is not a known key. Did you mean 'theta'?"),
        ("points[1].rank_r=3", "points[1].rank_r is not a known key. Did you mean 'ranks_r'?"),
        ("methods=[sync, pacont]", "methods[1] is 'pacont', which is no method. Did you mean 'pacnt'?"),
        ("workload=gisela", "workload is 'gisela'. Did you mean 'gysela'?"),
        ("mesh.r=0", "mesh.r is 0, but must be greater than 0."),
        ("points[0].mu=-1", "points[0].mu is -1, but must be greater than 0."),
        ("rounds=2.5", "rounds is 2.5, but must be a valid integer."),
        ("rounds=yes", "rounds is 'yes', but must be a valid integer."),
        ("points[1].ranks_r=48", "points[1].ranks_r is 48, but mesh.r has only 32 points. Use at most 32."),
        ("points=[]", "points is empty."),
        ("points[1]={ranks_r: 2}", "points[1] repeats points[0]"),
        ("methods=[]", "methods is missing or empty"),
        ("methods=[sync, SYNC]", "methods has 'sync' twice"),
        ("methods=[{method: sync, io: buffered}]", "methods[0].io does not apply to sync. It is for direct."),
        (
            "methods=[{method: direct, file_per_mu: 2}]",
            "file_per_mu is not a known key. Did you mean 'files_per_mu'?",
        ),
        ("methods=[{method: para, chunked: true, label: para}]", "the name of an untuned method"),
        ("files_per_mu=4", "points[0] has only 2 ranks per mu"),
        ("io=bufered", "settings.io is 'bufered'. Did you mean 'buffered'?"),
        ("stripe_size=1,5 MiB", "settings.stripe_size is '1,5 MiB'. Write it like 512MiB"),
        ("stripe_size=1MB", "must be a multiple of 64 KiB"),
        ("mode=async", "mode needs a time loop"),
        ("points[0].restart={ranks_r: 1}", "restart needs a time loop"),
        ("methods=[{method: sync, fault: lose_local}]", "which need mode: staged"),
        ("points[7].mu=1", "points has no entry 7"),
        ("rounds", "write key=value"),
    ],
)
def test_a_fault_gets_one_line_that_names_it(load, override, message):
    with pytest.raises(UserError) as error:
        load(override)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALLEST + "rounds: 6\n", "layouts.yaml, line 10: not valid YAML: 'rounds' is given twice"),
        (SMALLEST.replace("  - {mu: 1", "\t- {mu: 1"), r"line 5: .* in '\\t- \{mu: 1"),
        (SMALLEST.replace("name: ", "name:\xa0"), "Line 1 has a no-break space"),
        (SMALLEST.replace("mesh:", "# mesh:"), "mesh is missing"),
        (SMALLEST + "files_per_mu: 2\n", "Put it under settings"),
        ("", "expected lines of the form 'key: value'"),
        (("# é\n" + SMALLEST).encode("cp1252"), "Save it as UTF-8"),
        (b"#" * 9 * 2**20, "larger than the limit of 8 MiB"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named_with_its_cause(load, text, message):
    with pytest.raises(UserError, match=message):
        load(text=text)


@pytest.mark.parametrize(
    "text",
    [
        SMALLEST.encode("utf-8-sig"),
        SMALLEST.encode("utf-16"),
        SMALLEST.replace("\n", "\r\n"),
        SMALLEST.replace("sync, para", "SYNC, Para").replace("gysela", "GYSELA"),
        SMALLEST.replace("r: 32,", "r: 032,"),
        SMALLEST.replace("rounds: 5", "rounds: '5'"),
        SMALLEST.replace("[sync, para, pacnt, par_r, direct]", "sync, para, pacnt, par_r, direct"),
    ],
    ids=["BOM", "UTF-16", "CRLF", "case", "leading zero", "quoted number", "bare list"],
)
def test_a_file_as_people_save_it_is_the_same_study(load, text):
    assert load(text=text) == load()


def test_lists_of_settings_sweep_the_methods_that_take_them(load):
    settings = {"files_per_mu": [1, 2], "hints": {"cb_nodes": [1, 4]}, "stripe_count": 4}
    study = load("methods=[sync, pacnt, direct]", f"settings={yaml.safe_dump(settings)}")
    labels = ["sync", "pacnt[cb_nodes=1]", "pacnt[cb_nodes=4]", "direct[files_per_mu=1]", "direct[files_per_mu=2]"]
    assert [variant.label for variant in study.methods] == labels
    assert {variant.settings.stripe_count for variant in study.methods} == {4}


def test_modes_cross_with_methods_and_none_comes_once(load):
    study = load("simulation={}", "methods=[sync, direct]", "mode=[none, blocking, async]")
    assert [each.full_label for each in study.methods] == ["none", "sync", "sync async", "direct", "direct async"]
    assert [each.label for each in study.methods] == ["none", "sync", "sync", "direct", "direct"]
    assert study.ghost_cells == 1


def test_a_tuned_method_never_goes_by_the_papers_name(load):
    labels = [variant.label for variant in load("transfer=independent").methods]
    assert labels[:3] == ["sync", "para[transfer=independent]", "pacnt[transfer=independent]"]


@pytest.mark.parametrize("name", shipped_studies())
def test_shipped_studies_are_valid(name):
    assert load_study(name).name == name


def test_sizes_and_durations_are_read_as_people_write_them():
    assert [parse_size(text) for text in ("512MiB", "512 mib", "0.5 GiB", "2kB", "7")] == [2**29] * 3 + [
        2000,
        7,
    ]
    assert [parse_duration(text) for text in ("90s", "1.5 min", "90", "24h")] == [90, 90, 90, 86400]
    with pytest.raises(ValueError, match="512MiB"):
        parse_size("4M")
