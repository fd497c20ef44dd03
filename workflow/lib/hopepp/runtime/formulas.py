"""Prevent formula injection in spreadsheet cells."""

import re

# A spreadsheet evaluates a cell with this prefix. Signed numbers need no escaping.
_FORMULA = re.compile(r"(?![+-]\d*\.?\d+$)'*[=+\-@\t\r]")


def escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def unescape_names(names: list[str]) -> list[str]:
    """Invert `escape_formula`, unless an unescaped formula in `names` shows it was not applied."""
    if "'" not in "".join(names):
        return names
    originals = list(map(unescape_formula, names))
    return originals if list(map(escape_formula, originals)) == names else names
