"""`hopepp info`."""

import json

import click

from hopepp.cli.flags import DISPLAY_NAMES_OPTION, GraphFile, define_graph_command, write_stdout
from hopepp.runtime.formulas import escape_formula


@define_graph_command("info", DISPLAY_NAMES_OPTION)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def describe_graph(graph_file: GraphFile, as_json: bool) -> None:
    """Describe a network and its relations. GRAPH is a file, or - for standard input.

    \b
    Examples:
      hopepp info edges.csv
      hopepp info biogrid.txt --source "Official Symbol" --target "Chemical Name"
    """
    statistics = graph_file.read_graph().describe()
    if as_json:
        write_stdout(json.dumps(statistics, indent=2) + "\n")
        return
    types, relations = statistics.pop("node_types", {}), statistics.pop("relations", {})
    lines = [f"{name}\t{json.dumps(value)}" for name, value in statistics.items()]
    lines += [f"node_type\t{escape_formula(name)}\t{count}" for name, count in types.items()]
    for name, relation in relations.items():
        arrow = " -> " if relation["directed"] else " -- "
        signatures = escape_formula(", ".join(map(arrow.join, relation["types"])))
        lines.append(f"relation\t{escape_formula(name)}\t{relation['edges']}\t{signatures}")
    write_stdout("".join(f"{line}\n" for line in lines))
