"""Decides for each row of each file whether it is new, already stored, or in conflict with a stored row."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ckptlab.importers.catalog import Catalog
from ckptlab.importers.comparison import Difference, compare_extras, find_differences, format_value
from ckptlab.importers.reframe.identity import PERFLOG_FORMAT, REPORT_FORMAT, find_same_jobs
from ckptlab.importers.rows import RESULT_COLUMNS
from ckptlab.importers.sheets.identity import find_outdated_rows, find_restated_rows
from ckptlab.units import counted

_MAX_DIFFERENCES_SHOWN = 3
_REFRAME_FORMATS = {REPORT_FORMAT, PERFLOG_FORMAT}
# What a report and a perflog of one job both state.
_SHARED_REFRAME_COLUMNS = {"site", "scratch", "value"}


@dataclass(frozen=True)
class IncomingFile:
    name: str
    # Its rows in the catalog.
    indices: range
    uses_modification_time: bool


@dataclass
class Conflict:
    incoming: int
    stored: int
    differences: list[Difference]


@dataclass
class Plan:
    """What importing one file does. The numbers are indices in the catalog."""

    added: list[int] = field(default_factory=list)
    # Pairs of an incoming row and the row that it replaces.
    replaced: list[tuple[int, int]] = field(default_factory=list)
    confirmed: list[int] = field(default_factory=list)
    # Stored rows that double one of the file's rows.
    outdated: list[int] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    # If set, nothing of the file is imported.
    error: str | None = None


class _Reconciler:
    """Imports files one after the other, in memory."""

    def __init__(self, catalog: Catalog, replace: bool) -> None:
        self.catalog, self.replace = catalog, replace
        self.index_by_id = {row_id: index for index, row_id in enumerate(catalog.ids[: catalog.stored_count])}
        self.is_current = np.zeros(len(catalog.ids), dtype=bool)
        self.is_current[list(self.index_by_id.values())] = True
        # For each row that a file of this import has added or confirmed, that file.
        self.owners: dict[int, IncomingFile] = {}

    def plan_file(self, file: IncomingFile) -> Plan:
        catalog, plan = self.catalog, Plan()
        first_by_id: dict[str, int] = {}
        repeated = [
            (index, first)
            for index in file.indices
            if (first := first_by_id.setdefault(catalog.ids[index], index)) != index
        ]
        if conflicts := self._compare_pairs(file, repeated, Plan()).conflicts:
            return Plan(
                error=f"It states one measurement twice. {self._describe(conflicts[0], 'an earlier line')} Remove one."
            )
        pairs = [
            (index, self.index_by_id[row_id]) for row_id, index in first_by_id.items() if row_id in self.index_by_id
        ]
        unknown = [index for row_id, index in first_by_id.items() if row_id not in self.index_by_id]
        pairs += self._find_restated_rows(list(first_by_id.values()), unknown, pairs, plan)
        paired = dict(pairs)
        plan.added = [index for index in unknown if index not in paired]
        return self._compare_pairs(file, pairs, plan)

    def _find_restated_rows(
        self, indices: list[int], unknown: list[int], pairs: list[tuple[int, int]], plan: Plan
    ) -> list[tuple[int, int]]:
        catalog = self.catalog
        file_format = catalog.provenances[indices[0]].format
        csv_indices = [index for index in indices if catalog.is_csv[index]]
        if not csv_indices and file_format not in _REFRAME_FORMATS:
            return []
        known = [stored for _, stored in pairs]
        is_unpaired = self.is_current.copy()
        is_unpaired[known] = False
        if csv_indices:
            unknown = [index for index in unknown if catalog.is_csv[index]]
            known = [index for index in known if catalog.is_csv[index]]
            restated = find_restated_rows(catalog, csv_indices, unknown, known, np.flatnonzero(is_unpaired))
            is_unpaired[[stored for _, stored in restated]] = False
            plan.outdated = find_outdated_rows(catalog, csv_indices, np.flatnonzero(is_unpaired))
            return restated
        same_jobs, paired = find_same_jobs(catalog, indices, np.flatnonzero(is_unpaired)), dict(pairs)
        if file_format == PERFLOG_FORMAT:
            plan.outdated = [stored for index, stored in same_jobs if index in paired]
        return [(index, stored) for index, stored in same_jobs if index not in paired]

    def _compare_pairs(self, file: IncomingFile, pairs: list[tuple[int, int]], plan: Plan) -> Plan:
        catalog = self.catalog
        unequal = []
        for index, stored in pairs:
            if catalog.fingerprints[index] != catalog.fingerprints[stored]:
                unequal.append((index, stored))
            elif self._should_overwrite(stored) and catalog.ids[index] != catalog.ids[stored]:
                plan.replaced.append((index, stored))
            else:
                plan.confirmed.append(stored)
        if not unequal:
            return plan
        incoming_rows, stored_rows = (catalog.get_rows(indices) for indices in zip(*unequal, strict=True))
        for (index, stored), row, stored_row in zip(unequal, incoming_rows, stored_rows, strict=True):
            differences = find_differences(row, stored_row, ["time"] if file.uses_modification_time else [])
            should_replace = self._should_overwrite(stored) and stored_row.get("origin") != "measured"
            formats = [catalog.provenances[each].format for each in (index, stored)]
            if catalog.is_csv[index]:
                extra_differences, has_more_details = compare_extras(row, stored_row)
                differences += extra_differences
                should_replace |= has_more_details
            elif set(formats) == _REFRAME_FORMATS:
                differences = [each for each in differences if each.column in _SHARED_REFRAME_COLUMNS]
                # The perflog has the job's own completion time, so its row is the one to keep, in either order.
                is_equivalent = (catalog.ids[index], row["series"]) == (catalog.ids[stored], stored_row["series"])
                should_replace = formats[0] == PERFLOG_FORMAT and not is_equivalent
            if differences:
                plan.conflicts.append(Conflict(index, stored, differences))
            elif should_replace:
                plan.replaced.append((index, stored))
            else:
                plan.confirmed.append(stored)
        return plan

    def _should_overwrite(self, stored: int) -> bool:
        return self.replace and stored not in self.owners

    def find_rival(self, plan: Plan) -> tuple[Conflict, IncomingFile] | None:
        """A conflict with another file of this import, which --replace cannot settle."""
        for conflict in plan.conflicts:
            if conflict.stored in self.owners and (self.replace or conflict.stored >= self.catalog.stored_count):
                return conflict, self.owners[conflict.stored]
        return None

    def resolve_conflicts(self, plan: Plan) -> Plan:
        if not plan.conflicts:
            return plan
        first = plan.conflicts[0]
        origins = self.catalog.ungrouped["origin"]
        if measured := next((each for each in plan.conflicts if origins[each.stored].as_py() == "measured"), None):
            first, remedy = measured, "ckptlab measured that row, so --replace does not apply. Export it again."
        elif self.replace:
            plan.replaced += [(conflict.incoming, conflict.stored) for conflict in plan.conflicts]
            return plan
        else:
            remedy = "If the file and the options are right, import it with --replace."
            if self.catalog.is_csv[first.incoming]:
                remedy += (
                    " If these are other measurements, give the file a name of its own, and distinguish them with"
                    " --site, --scratch or a column."
                )
        description = self._describe(first, str(self.catalog.provenances[first.stored].directory))
        return Plan(error=f"It conflicts with {counted(len(plan.conflicts), 'stored row')}. {description} {remedy}")

    def describe_rivalry(self, conflict: Conflict, other_name: str) -> Plan:
        return Plan(
            error=f"It conflicts with {other_name}. {self._describe(conflict, 'that file')} "
            "Import only the right file, or import them separately, each with its own --site or --scratch."
        )

    def _describe(self, conflict: Conflict, other_location: str) -> str:
        [row] = self.catalog.get_rows([conflict.incoming])
        label = " ".join(filter(None, (row.get(name) for name in ("method", "metric", "operation"))))
        # A bandwidth and a duration follow from each other, so other columns are more likely to be the cause.
        ordered = sorted(conflict.differences, key=lambda difference: difference.column in RESULT_COLUMNS)
        differences = "; ".join(
            f"{column} is {format_value(incoming)} instead of {format_value(stored)}"
            for column, incoming, stored in ordered[:_MAX_DIFFERENCES_SHOWN]
        )
        time = f" at {format_value(row['time'])}" if row.get("time") else ""
        return f"The {label} row{time} differs from {other_location}: {differences}."

    def apply_plan(self, file: IncomingFile, plan: Plan) -> None:
        for stored in [stored for _, stored in plan.replaced] + (plan.outdated if self.replace else []):
            if self.is_current[stored]:
                self.is_current[stored] = False
                del self.index_by_id[self.catalog.ids[stored]]
        added = plan.added + [index for index, _ in plan.replaced]
        self.is_current[added] = True
        self.index_by_id |= {self.catalog.ids[index]: index for index in added}
        self.owners |= dict.fromkeys(added + plan.confirmed, file)


def reconcile_files(catalog: Catalog, files: Sequence[IncomingFile], replace: bool) -> tuple[list[Plan], np.ndarray]:
    """A plan for each file, and for each row of the catalog whether it is current after the import."""
    rejected: dict[IncomingFile, Plan] = {}
    while True:
        reconciler, plans, rejected_count = _Reconciler(catalog, replace), [], len(rejected)
        for file in files:
            plan = rejected.get(file) or reconciler.plan_file(file)
            if rival := reconciler.find_rival(plan):
                # Neither file is imported, so that the order of the files does not decide.
                conflict, other = rival
                swapped = [Difference(column, stored, incoming) for column, incoming, stored in conflict.differences]
                rejected[other] = reconciler.describe_rivalry(
                    Conflict(conflict.stored, conflict.incoming, swapped), file.name
                )
                plan = rejected[file] = reconciler.describe_rivalry(conflict, other.name)
            plans.append(plan := reconciler.resolve_conflicts(plan))
            reconciler.apply_plan(file, plan)
        if len(rejected) == rejected_count:
            return plans, reconciler.is_current
