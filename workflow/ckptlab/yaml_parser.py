"""Parses YAML within fixed limits, without changing the text of any scalar."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import yaml

from ckptlab.errors import UserError, raise_errors
from ckptlab.units import MIB, format_bytes

# The first two apply after aliases are expanded, since validation visits an alias once for each use.
MAX_DOCUMENT_BYTES = 8 * MIB
MAX_NODE_COUNT = 250_000
MAX_DEPTH = 32

_TAG_PREFIX = "tag:yaml.org,2002:"
_SCALAR_TAG_PATTERNS = {
    "str": r"(?s).*",
    "null": r"~|null|",
    "bool": r"true|false|yes|no|on|off",
    "int": r"[-+]?[0-9_]+",
    "float": r"[-+]?([0-9_]+\.?[0-9_]*|\.[0-9]+)(e[-+]?[0-9]+)?",
}


class _Loader(yaml.CSafeLoader):
    def construct_number_or_text(self, node: yaml.ScalarNode) -> int | float | str:
        """A scalar becomes a number only if str() restores its text. The models convert the rest, such as `no`."""
        text: str = node.value
        if re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]{1,30})?", text):
            number = float(text) if "." in text else int(text)
            if str(number) == text:
                return number
        return text

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep) for key, value in node.value}


for _tag in ("bool", "int", "float", "timestamp", "value", "merge"):
    _Loader.add_constructor(_TAG_PREFIX + _tag, _Loader.construct_number_or_text)


def parse_yaml(content: bytes, source: str) -> Any:
    try:
        _check_events(yaml.parse(content, _Loader), source)
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line_index = error.problem_mark.line if error.problem_mark else 0
        lines = content.decode(errors="replace").splitlines()
        # repr() makes a tab or a no-break space visible.
        line = repr("".join(lines[line_index : line_index + 1])[:80])
        message = f"{source}, line {line_index + 1}: not valid YAML: {error.problem}, in {line}."
        # Such a key continues on the next line, so the parser fails only there.
        if line_index > 0 and ":\xa0" in "".join(lines[line_index - 1 : line_index]):
            message += f" Line {line_index} has a no-break space after a colon."
        raise UserError(message) from None
    except yaml.YAMLError as error:
        raise UserError(f"{source}: not text in UTF-8 ({str(error).splitlines()[0]}). Save it as UTF-8.") from None


@dataclass
class _Node:
    """A node's size and height, with its aliases expanded."""

    anchor: str | None = None
    is_mapping: bool = False
    text: str | None = None
    node_count: int = 1
    character_count: int = 0
    height: int = 0
    child_count: int = 0
    keys: set[str] = field(default_factory=set)


def _check_events(events: Iterable[Any], source: str) -> None:
    """Runs on the event stream, so that a limit stops the parser before it builds anything."""
    stack = [_Node()]
    anchors: dict[str, _Node] = {}
    errors: list[str] = []
    node_count = character_count = 0
    for event in events:
        location = f"{source}, line {event.start_mark.line + 1}"
        match event:
            case yaml.CollectionEndEvent():
                node = stack.pop()
            case yaml.AliasEvent():
                if event.anchor not in anchors:
                    is_cyclic = any(parent.anchor == event.anchor for parent in stack)
                    cause = "is inside the value that it refers to" if is_cyclic else "has no earlier anchor"
                    errors.append(f"{location}: the alias *{event.anchor} {cause}. Quote it if it is text.")
                node = anchors.get(str(event.anchor)) or _Node(text=f"*{event.anchor}")
            case yaml.ScalarEvent():
                node = _Node(event.anchor, text=event.value, character_count=len(event.value))
            case yaml.CollectionStartEvent():
                node = _Node(event.anchor, is_mapping=isinstance(event, yaml.MappingStartEvent), height=1)
            case _:
                continue
        if not isinstance(event, yaml.CollectionEndEvent):
            node_count += node.node_count
            character_count += node.character_count
            if error := _check_limits(node_count, character_count, len(stack) - 1 + node.height):
                raise_errors([*errors, f"{location}: {error}"])
            if error := _check_tag(event) or _check_key(node, stack[-1]):
                errors.append(f"{location}: {error}")
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(node)
            continue
        if node.anchor:
            anchors[node.anchor] = node
        parent = stack[-1]
        parent.child_count += 1
        parent.node_count += node.node_count
        parent.character_count += node.character_count
        parent.height = max(parent.height, node.height + 1)
    raise_errors(errors)


def _check_limits(node_count: int, character_count: int, depth: int) -> str | None:
    if node_count > MAX_NODE_COUNT:
        return f"exceeds the limit of {MAX_NODE_COUNT:,} keys and values, counting each use of an alias."
    if character_count > MAX_DOCUMENT_BYTES:
        return f"exceeds the limit of {format_bytes(MAX_DOCUMENT_BYTES)} of text, counting each use of an alias."
    if depth > MAX_DEPTH:
        return f"exceeds the limit of {MAX_DEPTH} levels of nesting."
    return None


def _check_tag(event: Any) -> str | None:
    is_scalar = isinstance(event, yaml.ScalarEvent)
    if is_scalar and "\0" in event.value:
        return "text must not contain a NUL character."
    if getattr(event, "tag", None) is None:
        return None
    tag, name = event.tag.replace(_TAG_PREFIX, "!!"), event.tag.removeprefix(_TAG_PREFIX)
    if is_scalar and name in _SCALAR_TAG_PATTERNS:
        is_valid = re.fullmatch(_SCALAR_TAG_PATTERNS[name], event.value, re.IGNORECASE)
        return None if is_valid else f"{event.value[:80]!r} is not a valid {tag}."
    if not is_scalar and name == ("map" if isinstance(event, yaml.MappingStartEvent) else "seq"):
        return None
    return f"the tag {tag} is not supported here. Remove it, or quote the value if it is text."


def _check_key(node: _Node, parent: _Node) -> str | None:
    """PyYAML would silently keep the last value of a duplicate key."""
    if not parent.is_mapping or parent.child_count % 2:
        return None
    if node.text is None:
        return "a key must be text, not a list or a mapping."
    if node.text in parent.keys:
        return f"not valid YAML: '{node.text}' is given twice."
    parent.keys.add(node.text)
    return None
