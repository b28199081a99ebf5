"""The table of methods, which lives beside their sources in the kernel."""

from functools import cache
from typing import Literal

from ckptlab.documents import Model, read_mapping
from ckptlab.paths import root
from ckptlab.study.settings import FOR_EVERY_METHOD


class Method(Model):
    workloads: tuple[str, ...]
    files: tuple[str, ...]
    settings: tuple[str, ...]
    threads: Literal["funneled", "multiple"] = "funneled"
    time_loop: bool = True
    slowness: float = 1

    def takes(self, setting: str) -> bool:
        return setting in self.settings or setting in FOR_EVERY_METHOD


@cache
def methods() -> dict[str, Method]:
    table = read_mapping(root() / "kernels" / "src" / "methods" / "methods.yaml")
    return {name: Method.model_validate(row) for name, row in table.items()}
