"""Markdown, LaTeX and HTML. Every value is escaped, so names are rendered literally."""

import re

import pandas as pd
lazy from jinja2 import Environment, PackageLoader, StrictUndefined

# pandas' escaping omits brackets, <, >, | and quotes, which can corrupt a row.
_LATEX_ESCAPES = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # Else arguments of a row's \\.
    | {character: rf"\texttt{{\char{ord(character)}}}" for character in '\\~^<>|"'}
    | {"±": r"$\pm$", "α": r"$\alpha$", "β": r"$\beta$", "σ": r"$\sigma$", "·": r"$\cdot$"}
    | {"\n": " ", "–": "--"}
)


def escape_markdown(text: object) -> str:
    """Return `text` on one line, with Markdown and HTML syntax escaped."""
    return re.sub(r"([\\`*\[\]<>|$&~#]|\b_|_\b)", r"\\\1", " ".join(str(text).splitlines()))


def format_markdown_table(table: pd.DataFrame) -> str:
    """Return `table` as a Markdown table, without its index."""
    escaped = table.map(escape_markdown).rename(columns=escape_markdown)
    return escaped.to_markdown(index=False, disable_numparse=True) + "\n"


def format_latex_table(table: pd.DataFrame, caption: str) -> str:
    """Return `table` as a LaTeX `table` environment, which requires the `booktabs` package."""
    escaped = table.astype(object).map(_escape_latex).rename(columns=_escape_latex)
    tabular = escaped.style.hide().to_latex(
        column_format="l".ljust(table.shape[1], "r"), hrules=True
    )
    header = rf"\begin{{table}}\centering\footnotesize\caption{{{_escape_latex(caption)}}}"
    return f"{header}\n{tabular}\\end{{table}}\n"


def render_template(name: str, /, **values: object) -> str:
    """Return the HTML template `name` of this package, filled with `values`."""
    environment = Environment(
        loader=PackageLoader("hopepp.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name).render(values)


def _escape_latex(text: object) -> str:
    return str(text).translate(_LATEX_ESCAPES)
