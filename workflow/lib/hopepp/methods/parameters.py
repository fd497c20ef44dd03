"""Shared method parameters. This module imports no numerical library, so `--help` is fast."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from hopepp.runtime.validation import Fraction

Device = Literal["cpu", "cuda"]
Sigma = Annotated[float, Field(ge=0, le=100)]
Beta = Annotated[float | None, Field(gt=0)]

ALPHA = 0.85
SIGMA = 0.5  # As in the paper.
DIM = 128
DEVICE: Device = "cpu"
MISSING = 0.1  # The fraction of all true links that a graph is assumed to lack.
DEFAULT_LENGTH = 20  # Of a list of predicted links.


@dataclass(kw_only=True, eq=False, repr=False)
class SharedParameters:
    """Set once, for every method that takes them: in the estimators, as flags, or in a study."""

    alpha: Fraction = field(
        default=ALPHA, metadata={"help": "Random walk's continuation probability."}
    )
    sigma: Sigma = field(default=SIGMA, metadata={"help": "Shift of HOPE++."})
    beta: Beta = field(
        default=None, metadata={"help": "Katz decay, below 1/ρ(A).  [default: 0.5/ρ(A)]"}
    )
    device: Device = field(default=DEVICE, metadata={"help": "Device for the SVD solver."})
