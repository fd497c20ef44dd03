from hopepp.cli import run_cli

run_cli()
