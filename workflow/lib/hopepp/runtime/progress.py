"""Progress bars, displayed only on a terminal and only after one second."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Event, RLock, Thread
from typing import Any

from tqdm import tqdm


class _ProgressBar(tqdm):
    """A bar with a thread lock in place of tqdm's multiprocessing lock.

    Creating that lock fixes the caller's start method, and starts a resource tracker process
    that reports a leaked semaphore after Ctrl-C.
    """

    monitor_interval = 0  # The monitor thread never ends, so a later fork would warn.


_ProgressBar.set_lock(RLock())


def show_progress(items: Iterable[Any] | None = None, *, label: str, **options: Any) -> tqdm:
    """Return a progress bar over `items`, titled `label`. `options` are passed to tqdm."""
    return _ProgressBar(items, desc=label, disable=None, delay=1, leave=False, **options)


@contextmanager
def show_elapsed_time(label: str) -> Iterator[None]:
    """Display a timer for work with no countable steps, or long steps. Also a decorator."""
    with show_progress(label=label, bar_format="{desc} {elapsed}", miniters=0) as progress_bar:
        if progress_bar.disable:
            yield
            return
        stop_event = Event()

        def refresh_timer() -> None:
            while not stop_event.wait(0.25):
                progress_bar.update(0)

        refresh_thread = Thread(target=refresh_timer, daemon=True)
        refresh_thread.start()
        try:
            yield
        finally:
            stop_event.set()
            refresh_thread.join()


def split_into_chunks(items: Any, chunk_size: int) -> list[Any]:
    """Return consecutive slices of `items` with at most `chunk_size` rows; at least one slice."""
    return [items[start : start + chunk_size] for start in range(0, max(1, len(items)), chunk_size)]
