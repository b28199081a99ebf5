"""The defaults that depend on the file system, and how a row records them."""

from typing import Any

from ckptlab.site.storage_classes import get_storage_class
from ckptlab.storage import canonical
from ckptlab.study.variants import Variant

# What `auto` meant before it depended on the file system.
_ORIGINAL_DEFAULTS = {"files_per_mu": 1, "io": "direct"}


def resolve_defaults(variant: Variant, file_system_type: str) -> dict[str, Any]:
    """The value of each of the variant's settings that is `auto`."""
    defaults = dict(_ORIGINAL_DEFAULTS)
    # Hosts that write one file contend for its locks. A file for each node is also HDF5's default for subfiling.
    is_local = get_storage_class(file_system_type) in ("volatile", "node_local")
    if variant.method == "subfiling" or (variant.method == "direct" and not is_local):
        defaults["files_per_mu"] = "nodes"
    # ceph-fuse waits for the server's commit of each small piece of a direct write.
    if variant.method == "direct" and file_system_type.startswith("fuse.ceph"):
        defaults["io"] = "direct_reads"
    return {key: value for key, value in defaults.items() if getattr(variant.settings, key) == "auto"}


def format_row_settings(variant: Variant, file_system_type: str) -> str:
    """The column `settings`, which is part of the series id.

    A setting is left out only at the value that has always been left out, whatever the default is now. So rows
    that were measured under different defaults never share a series.
    """
    settings = variant.settings.changed() | resolve_defaults(variant, file_system_type)
    return canonical({key: value for key, value in settings.items() if _ORIGINAL_DEFAULTS.get(key) != value})


def list_row_settings(variant: Variant) -> set[str]:
    """Every value that the column `settings` has for this variant, on any file system and in any release."""
    texts = {format_row_settings(variant, file_system_type) for file_system_type in ("ext4", "lustre", "fuse.ceph")}
    return texts | {canonical(variant.settings.changed())}
