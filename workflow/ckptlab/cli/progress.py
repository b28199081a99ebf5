"""A run's progress, with the time left: a bar on a terminal, and a line for each launch elsewhere."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from ckptlab.cli.output import note
from ckptlab.execution.run import Run
from ckptlab.study.cost import launch_seconds
from ckptlab.units import format_seconds


class _Estimate:
    """The plan's estimate of the launches that are left, scaled by how the finished ones compared."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._expected = {launch.name: launch_seconds(run.plan, launch) for launch in run.pending()}
        self._left = dict(self._expected)
        self._began: float | None = None
        self._last_end = 0.0
        self.share_done = 0.0

    def update(self) -> str:
        run, now = self._run, time.monotonic()
        if self._began is None:
            if not all(run.folder.build_file(each.name).exists() for each in run.plan.site.partitions):
                return "building the kernel"
            self._began = self._last_end = now
        # Launches run in order, so only the next one needs looking for.
        while self._left and run.folder.record_file(name := next(iter(self._left))).exists():
            del self._left[name]
            self._last_end = now
        total, left = sum(self._expected.values()), sum(self._left.values())
        pace = (self._last_end - self._began) / (total - left) if total > left else 1
        self.share_done = 1 - left / total if total else 1
        count = run.plan.launch_count
        done = f"{count - len(self._left)}/{count} launches"
        return f"{done}, about {format_seconds(max(1, round(left * pace)))} left" if self._left else done


@contextmanager
def showing_progress(run: Run) -> Iterator[Callable[[], None]]:
    """Yields the function to call now and then. There is no thread of its own to compete with the kernel."""
    estimate, console = _Estimate(run), Console(stderr=True)
    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}"))
    with Progress(*columns, console=console, auto_refresh=False, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)

        def refresh() -> None:
            state = estimate.update()
            if not console.is_terminal and state != bar.tasks[0].description:
                note(state)
            bar.update(task, description=state, completed=estimate.share_done, refresh=True)

        yield refresh
