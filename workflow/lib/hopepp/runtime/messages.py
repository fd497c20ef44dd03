"""Logging and warnings."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from hopepp.errors import DroppedRowsWarning

log = logging.getLogger("hopepp")
_captured_records: ContextVar[list[logging.LogRecord] | None] = ContextVar("captured", default=None)


def _filter_record(record: logging.LogRecord) -> bool:
    if (records := _captured_records.get()) is not None:
        records.append(record)
    return records is None


log.addFilter(_filter_record)


def set_log_handlers(*handlers: logging.Handler) -> None:
    """Send all INFO and higher records to `handlers`, for a CLI command or a workflow job."""
    warnings.simplefilter("ignore", DroppedRowsWarning)  # It duplicates a log record.
    log.handlers = list(handlers)
    log.setLevel(logging.INFO)


@contextmanager
def capture_logs() -> Iterator[list[logging.LogRecord]]:
    """Capture the records of internal fits and searches, which do not describe the user's call."""
    records: list[logging.LogRecord] = []
    token = _captured_records.set(records)
    try:
        yield records
    finally:
        _captured_records.reset(token)


def warn_of_dropped_rows(message: str) -> None:
    """Log `message` for the CLI, and emit it as a `DroppedRowsWarning` for the Python API."""
    log.info(message)
    warnings.warn(message, DroppedRowsWarning, stacklevel=2)


def format_truncated_list(items: list[str], max_items: int = 5) -> str:
    """Join the first `max_items` of `items` with commas, and append the count of the rest."""
    return ", ".join(items[:max_items]) + (
        f" and {len(items) - max_items:,} more" if items[max_items:] else ""
    )
