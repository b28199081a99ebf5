"""The GYSELA workload: its points, and what a study of it adds."""

from collections.abc import Iterator
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ckptlab.documents import Count, Model
from ckptlab.study.methods import methods
from ckptlab.study.points import ITEM_BYTES, Point, Stream, divide_up
from ckptlab.study.study import Study, share_with_points
from ckptlab.study.variants import Variant
from ckptlab.units import KIB

SAMPLED_PLANES = 4


class Mesh(Model):
    r: Count
    theta: Count
    phi: Count
    vpar: Count

    def __str__(self) -> str:
        return f"{self.r}x{self.theta}x{self.phi}x{self.vpar}"


class Grid(Model):
    ranks_r: Count = 1
    ranks_theta: Count = 1


class GyselaPoint(Point):
    mu: Count = 1
    ranks_r: Count = 1
    ranks_theta: Count = 1
    mesh: Mesh
    # Another decomposition, on which a time loop restarts.
    restart: Grid | None = None

    def __str__(self) -> str:
        restart = f" to {self.restart.ranks_r}x{self.restart.ranks_theta}" if self.restart else ""
        return f"mu {self.mu}, {self.ranks_r}x{self.ranks_theta}{restart}, {self.mesh}"

    def restarted(self) -> Self:
        return self.model_copy(update=self.restart.model_dump() | {"restart": None}) if self.restart else self

    @property
    def ranks_per_mu(self) -> int:
        return self.ranks_r * self.ranks_theta

    @property
    def rank_count(self) -> int:
        return self.mu * self.ranks_per_mu

    @property
    def bytes(self) -> int:
        mesh = self.mesh
        return self.mu * mesh.r * mesh.theta * mesh.phi * mesh.vpar * ITEM_BYTES

    @property
    def row_bytes(self) -> int:
        return divide_up(self.mesh.r, self.ranks_r) * ITEM_BYTES

    def block_bytes(self, ghost_cells: int = 0) -> int:
        """The size of the largest rank's block."""
        r = divide_up(self.mesh.r, self.ranks_r) + 2 * ghost_cells
        theta = divide_up(self.mesh.theta, self.ranks_theta) + 2 * ghost_cells
        return r * theta * self.mesh.phi * self.mesh.vpar * ITEM_BYTES

    def streams(self, variant: Variant, nodes: int) -> list[Stream]:
        settings, sizes = variant.settings, variant.traits.files
        if sizes == ("writers",):
            return [Stream("restart", 1, self.bytes, settings.writers(self.rank_count, nodes), settings.index_files)]
        sizes = methods()[settings.layout].files if sizes == ("layout",) else sizes
        files_per_mu = settings.file_count(self.ranks_per_mu, divide_up(nodes, self.mu))
        files = prod(files_per_mu if size == "files_per_mu" else getattr(self, size) for size in sizes)
        return [Stream("restart", 1, self.bytes, 0 if settings.mode == "none" else files)]

    def disk_bytes(self, variant: Variant) -> int:
        settings = variant.settings
        return self.rank_count * (self.block_bytes() + 32 * KIB + 2 * (settings.alignment + settings.stripe_size))

    def warm_up_bytes(self, *, small: bool) -> int:
        return self.bytes // (self.mesh.vpar * self.mesh.phi if small else 1)

    def sampled_bytes(self) -> int:
        return self.bytes // self.mesh.vpar * min(SAMPLED_PLANES, self.mesh.vpar)

    def for_the_kernel(self, *, small: bool = False) -> dict[str, Any]:
        return self.model_dump() | {"mesh": self.mesh.model_dump() | ({"phi": 1, "vpar": 1} if small else {})}

    def columns(self) -> dict[str, Any]:
        grid = {"mu": self.mu, "ranks_r": self.ranks_r, "ranks_theta": self.ranks_theta}
        return grid | {"mesh": str(self.mesh), "row_bytes": self.row_bytes}


def _find_mesh_errors(location: str, point: GyselaPoint) -> Iterator[str]:
    for axis, ranks in (("r", point.ranks_r), ("theta", point.ranks_theta)):
        if ranks > (length := getattr(point.mesh, axis)):
            yield f"{location}.ranks_{axis} is {ranks}, but mesh.{axis} has only {length} points. Use at most {length}."


class GyselaStudy(Study):
    workload: Literal["gysela"] = "gysela"
    mesh: Mesh | None = None
    points: Annotated[tuple[GyselaPoint, ...], Field(min_length=1)]

    @model_validator(mode="before")
    @classmethod
    def _give_points_the_mesh(cls, document: Any) -> Any:
        return share_with_points(document, "mesh", "{r: 128, theta: 128, phi: 32, vpar: 32}")

    @model_validator(mode="after")
    def _check_grids(self) -> Self:
        most_files = max(self.methods, key=lambda variant: variant.settings.file_count(1))
        files = most_files.settings.file_count(1)
        errors: list[str] = []
        for number, point in enumerate(self.points):
            errors += _find_mesh_errors(f"points[{number}]", point)
            if point.restart:
                errors += _find_mesh_errors(f"points[{number}].restart", point.restarted())
            if files > (fewest := min(point.ranks_per_mu, point.restarted().ranks_per_mu)):
                errors.append(
                    f"files_per_mu of {most_files.label} is {files}, but points[{number}] has only "
                    f"{fewest} ranks per mu. Use at most {fewest}, or 'ranks'."
                )
        if errors:
            raise ValueError("\n".join(errors))
        return self
