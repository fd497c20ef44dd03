"""The `FILE:SELECTOR,...` syntax of the files about nodes."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hopepp.errors import HopeppError
from hopepp.io.read.options import ReadOptions
from hopepp.runtime.validation import format_unknown_name_error

COLUMN_TYPES = ("numbers", "vector", "categories", "terms", "unused")
AXIS_KEYS = ("rows", "columns")
FLAG = re.compile(
    rf"--(no-)?({'|'.join(ReadOptions.model_fields).replace('_', '-')})\b"
    r"( (\d+|edges|matrix|adjacency|text|value)\b)?"
)


def split_selectors(text: str) -> tuple[str, str | None]:
    """Split `FILE:SELECTORS`. The second part is None if `text` is an existing path or has none."""
    match = re.fullmatch(r"(..+?):([^/\\=]+(?:=.*)?)", text)
    return (match[1], match[2]) if match and not Path(text).exists() else (text, None)


def list_selector_files(text: str | None) -> list[str]:
    """Return the paths of `rows=FILE` and `columns=FILE` in the selectors `text`."""
    return re.findall(rf"(?:^|,)(?:{'|'.join(AXIS_KEYS)})=([^,]+)", text or "")


@dataclass
class Selectors:
    """The comma-separated selectors of one file.

    Attributes:
        words: Columns, a side, a feature kind, a sheet or a matrix key. Readers remove those that
            they use.
        types: `COLUMN=TYPE`, by column.
        axes: The paths of `rows=FILE` and `columns=FILE`.
        options: `NAME=VALUE` for fields of `ReadOptions`.
    """

    words: list[str] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)
    axes: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse_text(cls, text: str | None) -> Selectors:
        selectors = cls()
        for item in text.split(",") if text else ():
            name, equals, value = item.partition("=")
            if not equals:
                selectors.words.append(name)
            elif value in COLUMN_TYPES:
                selectors.types[name] = value
            elif name in AXIS_KEYS:
                selectors.axes[name] = value
            elif (option := name.replace("-", "_")) in ReadOptions.model_fields:
                selectors.options[option] = value
            else:
                raise HopeppError(format_unknown_name_error("column type", value, COLUMN_TYPES))
        return selectors

    def pop_word(self, choices: Container[str]) -> str | None:
        """Remove and return the first word that is in `choices`."""
        word = next((word for word in self.words if word in choices), None)
        self.words = [other for other in self.words if other != word]
        return word


def translate_flags(message: str) -> str:
    """Rewrite the reader flags in `message`, which apply to the network, as selectors."""

    def format_selector(match: re.Match[str]) -> str:
        is_switch = "bool" in str(ReadOptions.model_fields[match[2].replace("-", "_")].annotation)
        value = ("false" if match[1] else "true") if is_switch else match[4] or "..."
        return f"FILE:{match[2]}={value}"

    return re.sub(r"(FILE:\S*\w) FILE:", r"\1,", FLAG.sub(format_selector, message))
