"""Compare result files with those recorded in resources/expected."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
lazy import pandas as pd

from hopepp.io.write.tsv import read_table

# Builds of NumPy and SciPy differ in the last bits, which can reorder nearly tied pairs. One of
# Cora's 424 test pairs is worth 0.0024 of accuracy, so single measurements get a larger tolerance.
TOLERANCES = {"metrics.tsv": 0.005, "verdicts.md": 0.005}
DEFAULT_TOLERANCE = 0.001
NUMBER_PATTERN = r"\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?"


def verify_results(actual: Sequence[str], expected: Sequence[str]) -> tuple[bool, str]:
    """Compare each file in `actual` with its counterpart in `expected`.

    Returns:
        Whether all files match within their tolerance, and one PASS or FAIL line per file.
    """
    lines = []
    for path, expected_path in zip(actual, expected, strict=True):
        tolerance = TOLERANCES.get(Path(path).name, DEFAULT_TOLERANCE)
        matches, detail = _compare_tables(
            _read_as_table(path), _read_as_table(expected_path), tolerance
        )
        lines.append(f"{'PASS' if matches else 'FAIL'}  {path}: {detail}\n")
    return all(line.startswith("PASS") for line in lines), "".join(lines)


def _read_as_table(path: str) -> pd.DataFrame:
    """Read a TSV file, or a Markdown file as one row per line with its numbers and its text."""
    if Path(path).suffix != ".md":
        # `verdict` can flip when an interval bound is near zero, so only the bounds are compared.
        return read_table(path).drop(columns="verdict", errors="ignore")
    lines = Path(path).read_text(encoding="utf-8").splitlines()[1:]
    matches = (enumerate(re.findall(NUMBER_PATTERN, line)) for line in lines)
    numbers = [{column: float(text.replace(",", "")) for column, text in row} for row in matches]
    return pd.DataFrame(numbers).assign(words=[re.sub(NUMBER_PATTERN, "", line) for line in lines])


def _compare_tables(
    actual: pd.DataFrame, expected: pd.DataFrame, tolerance: float
) -> tuple[bool, str]:
    if set(expected) - set(actual) or len(actual) != len(expected):
        return (
            False,
            f"expected shape {expected.shape} with the recorded columns, got {actual.shape}",
        )
    actual = actual[expected.columns]  # A column that was never recorded has no expected value.
    numbers = expected.select_dtypes("float").columns
    is_different = (actual != expected).drop(columns=numbers).any(axis=1)
    if is_different.any():
        return False, f"line {is_different.argmax() + 2} differs from the recorded line"
    if numbers.empty:
        return True, "identical"
    differences = (actual[numbers].apply(pd.to_numeric, errors="coerce") - expected[numbers]).abs()
    differences = (
        differences.fillna(np.inf)
        .mask(actual[numbers].isna() & expected[numbers].isna(), 0)
        .to_numpy()
    )
    row, column = np.unravel_index(differences.argmax(), differences.shape)
    location = f" ({numbers[column]}, line {row + 2})" if differences.any() else ""
    detail = f"largest difference {differences.max():.2g}{location}, tolerance {tolerance}"
    return differences.max() <= tolerance, detail
