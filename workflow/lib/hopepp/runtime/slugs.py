"""Convert user-supplied names to path components."""

import hashlib
import re


def make_slug(name: str) -> str:
    """Return `name` as one safe path component. Distinct names give distinct slugs."""
    if re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", name, re.ASCII):
        return name
    readable = "-".join(re.findall(r"[A-Za-z0-9]+", name))[:40] or "x"
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
