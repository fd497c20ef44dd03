"""The errors that users are meant to read."""


class HopeppError(ValueError):
    """Bad input or an impossible request. The message names the cause and the remedy."""


class ConvergenceError(HopeppError):
    """An iteration stopped short of its tolerance, so there is no result."""


class DroppedRowsWarning(UserWarning):
    """Some rows of an input are not in the graph: self-loops, duplicates or title rows."""


class CalibrationError(HopeppError):
    """This graph and method give no probabilities. A ranking is still possible."""


def check_has_effect(
    has_effect: object, option: str, context: str, remedy: str = "leave it out"
) -> None:
    """Raise `HopeppError` for an `option` that was set but would be ignored in `context`."""
    if not has_effect:
        raise HopeppError(f"{option} has no effect {context}; {remedy}")
