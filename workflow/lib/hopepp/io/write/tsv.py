"""Tab-separated tables."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

lazy import pandas as pd

from hopepp.runtime.atomic import open_atomic_path, write_text
from hopepp.runtime.formulas import escape_formula, unescape_formula
from hopepp.runtime.paths import FilePath

NAME_COLUMNS = ("dataset", "method", "protocol", "rival", "cutoff")


def format_table(
    table: pd.DataFrame, float_format: str | None = "%.6g", separator: str = "\t"
) -> str:
    """Return `table` as delimited text, with spreadsheet formulas escaped in text cells."""
    text_columns = table.select_dtypes(exclude=["number", "bool"])
    escaped_columns = {
        name: cells.map({cell: escape_formula(str(cell)) for cell in cells.dropna().unique()}.get)
        for name, cells in text_columns.items()
    }
    text = table.assign(**escaped_columns).to_csv(
        sep=separator, index=False, float_format=float_format, lineterminator="\n"
    )
    # Readers skip a line that starts with # or %, unless that cell is quoted.
    if "\n#" not in text and "\n%" not in text:
        return text
    return re.sub(rf'(?m)("[^"]*")|^[#%][^{separator}\n]*', lambda x: x[1] or f'"{x[0]}"', text)


def write_table(path: FilePath, table: pd.DataFrame) -> None:
    write_text(path, format_table(table))


def write_scores(path: FilePath, table: pd.DataFrame) -> None:
    """Write `table` at full precision, so that the metrics can be recomputed from the file."""
    write_text(path, format_table(table, float_format=None))


def concatenate_table_files(paths: Iterable[FilePath], output_path: FilePath) -> None:
    """Join files that have the same one-line header, without loading them."""
    with open_atomic_path(output_path) as temporary_path, temporary_path.open("wb") as output:
        for index, path in enumerate(paths):
            with Path(path).open("rb") as file:
                if index:
                    file.readline()
                shutil.copyfileobj(file, output)


def read_table(path: FilePath) -> pd.DataFrame:
    """Read a file written by `write_table`. Names such as `NA` and `007` remain strings."""
    converters = dict.fromkeys(NAME_COLUMNS, unescape_formula)
    return pd.read_csv(path, sep="\t", converters=converters, keep_default_na=False, na_values=[""])
