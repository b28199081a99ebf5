"""What a file system's type says about who can read its files, and what they survive."""

from typing import Literal

type StorageClass = Literal["volatile", "node_local", "shared", "unknown"]

_TYPES: dict[StorageClass, set[str]] = {
    "volatile": {"tmpfs", "ramfs", "devtmpfs", "hugetlbfs"},
    "node_local": {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "overlay", "vfat", "exfat"},
    "shared": {
        *("lustre", "gpfs", "beegfs", "ceph", "panfs", "wekafs", "dvs", "pvfs2", "gfs2", "ocfs2"),
        *("nfs", "nfs4", "cifs", "smb3"),
        *("fuse.ceph-fuse", "fuse.ceph", "fuse.glusterfs", "fuse.daos", "fuse.juicefs", "fuse.quobyte", "fuse.sshfs"),
    },
}
# On these, a client caches file data in Linux's page cache alone, which can be emptied and inspected. ZFS, GPFS,
# BeeGFS and FUSE clients have caches of their own.
_PAGE_CACHE_TYPES = (_TYPES["volatile"] | _TYPES["node_local"] | {"lustre", "nfs", "nfs4", "ceph"}) - {"zfs"}


def get_storage_class(file_system_type: str | None) -> StorageClass:
    """`file_system_type` is the type in /proc/mounts, which rows store as `filesystem`."""
    return next((name for name, types in _TYPES.items() if file_system_type in types), "unknown")


def uses_page_cache(file_system_type: str) -> bool:
    return file_system_type in _PAGE_CACHE_TYPES


def is_lost_with_node(file_system_type: str | None) -> bool:
    return get_storage_class(file_system_type) in ("volatile", "node_local")
