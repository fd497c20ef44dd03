"""`hopepp init`."""

import json
from pathlib import Path

import click

from hopepp.cli.flags import DIRECTORY
from hopepp.errors import HopeppError
from hopepp.runtime.atomic import write_text
from hopepp.study.paths import CONFIG, ROOT


@click.command("init")
@click.argument("directory", type=DIRECTORY)
def create_study(directory: Path) -> None:
    """Create a study in DIRECTORY, with a commented config.

    \b
    Example:
      hopepp init my-study && cd my-study && hopepp run --cores 2
    """
    config_path, quoted_name = directory / CONFIG, json.dumps(directory.resolve().name)
    if config_path.exists():
        raise HopeppError(f"{config_path} exists already; edit it, or pass another DIRECTORY")
    template = (ROOT / "config" / "template.yaml").read_text(encoding="utf-8")
    write_text(config_path, template.replace("study: mine", f"study: {quoted_name}"))
    click.echo(
        f"wrote {config_path}; edit it, then run `hopepp run --cores 2` in {directory}", err=True
    )
