"""Lines and progress bars for whoever is watching a command."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def printable(text: object) -> str:
    """A file's name may hold a terminal's escapes, or bytes that are not text."""
    return "".join(letter if letter.isprintable() else "?" for letter in str(text))


def say(text: str) -> None:
    print(printable(text), flush=True)


def warn(text: object, program: str = "kirtand-bench") -> None:
    print(f"{program}: {printable(text)}", file=sys.stderr)


def progress_bars() -> "Progress":
    """Only on a terminal. They are redrawn seldom, since their CPU time counts against the run."""
    # Every command imports this module, the daemon too, and few of them draw a bar.
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    console = Console(stderr=True, soft_wrap=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        *Progress.get_default_columns()[1:],
        console=console,
        transient=True,
        refresh_per_second=2,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    )


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """One bar, and the call that advances it."""
    with progress_bars() as bars:
        task = bars.add_task(description, total=total)
        yield lambda amount: bars.advance(task, amount)
