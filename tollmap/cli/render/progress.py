"""The crawl's progress bar, drawn only on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from scheduler.context import Progress


class _Bar(Progress):
    def __init__(self, bar: bars.Progress) -> None:
        self._bar, self._total = bar, 0
        self._task = bar.add_task("Reading sources", total=None)

    def listed(self, count: int) -> None:
        self._bar.advance(self._task, count)

    def planned(self, count: int) -> None:
        if not self._total:
            self._bar.reset(self._task, description="Probing")
        self._total += count
        self._bar.update(self._task, total=self._total)

    def bounded(self, notice: str) -> None:
        self._bar.console.print(notice, markup=False, highlight=False, style="yellow")

    def probed(self) -> None:
        self._bar.advance(self._task)

    def embedded(self, done: int, total: int) -> None:
        self._bar.update(self._task, description="Embedding", completed=done, total=total)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield Progress()
        return
    columns = ("{task.description}", bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn())
    with bars.Progress(*columns, console=console, transient=True) as bar:
        yield _Bar(bar)
