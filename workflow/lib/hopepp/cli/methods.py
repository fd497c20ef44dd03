"""`hopepp methods`."""

import click

from hopepp.cli.flags import write_stdout
lazy from hopepp.methods.base import Embedder
lazy from hopepp.methods.registry import METHODS


@click.command("methods")
def list_methods() -> None:
    """List the methods and their parameters."""
    for name, method in METHODS.items():
        fields = method.model_fields.items()
        defaults = "".join(f":{key}={field.default}" for key, field in fields if field.repr)
        annotation = "  (vectors)" if issubclass(method, Embedder) else ""
        write_stdout(f"{name}{defaults}{annotation}\n    {str(method.__doc__).splitlines()[0]}\n")
