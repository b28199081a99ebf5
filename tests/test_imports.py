"""Data flows one way, so a part imports only those before it."""

import ast

from ckptlab.paths import root

PACKAGE = root() / "workflow" / "ckptlab"
FLOW = [
    *("errors", "paths", "processes", "storage", "units", "yaml_parser", "documents", "checkpoints"),
    *("site", "study", "results", "execution", "importers", "papers", "analysis", "simulator", "charts", "report"),
    *("cli", "__main__", "__init__"),
]
# On its own, the ReFrame check is a front end: it takes its references from the history.
FRONT_ENDS = {"execution/lone_check.py"}


def imports_of(path):
    nodes = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)]
    names = [f"{node.module}.{alias.name}".split(".") for node in nodes for alias in node.names]
    return [name[1:] for name in names if name[0] == "ckptlab"]


def test_no_part_imports_a_later_one():
    backwards = [
        f"{name} imports {'.'.join(imported)}"
        for path in PACKAGE.rglob("*.py")
        if str(name := path.relative_to(PACKAGE)) not in FRONT_ENDS
        for imported in imports_of(path)
        if FLOW.index(imported[0]) > FLOW.index(name.parts[0].removesuffix(".py"))
    ]
    assert backwards == []


def test_nothing_imports_a_private_name():
    paths = [*PACKAGE.rglob("*.py"), *(root() / "portal").rglob("*.py")]
    assert [(path.name, name) for path in paths for name in imports_of(path) if name[-1].startswith("_")] == []
