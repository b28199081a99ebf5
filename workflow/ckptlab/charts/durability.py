"""Says what a completed write survives, from the `filesystem` column."""

from collections.abc import Iterable

from ckptlab.site.storage_classes import get_storage_class, is_lost_with_node


def describe_durability(file_system_type: str | None) -> str:
    """The state of the data when a write's `seconds` end. It completes "until ..." and "is ..."."""
    match get_storage_class(file_system_type):
        case "volatile":
            return f"in volatile memory ({file_system_type})"
        case "node_local":
            return f"durable on node-local storage ({file_system_type})"
        case _:
            return "durable"


def list_durability_caveats(file_system_types: Iterable[str | None]) -> list[str]:
    return [
        f"Scratch on {name} is volatile memory: its times include no storage, and its data is lost with the node."
        if get_storage_class(name) == "volatile"
        else f"Scratch on {name} is node-local: its data is lost with the node."
        for name in dict.fromkeys(file_system_types)
        if is_lost_with_node(name)
    ]
