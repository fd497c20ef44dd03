"""Answer each question about the paper, and write the verdicts, tables and figures."""

from pathlib import Path

from hopepp.io.write.tsv import write_table
from hopepp.paper import comparison, figures, mechanism
from hopepp.paper.evidence import Evidence
from hopepp.report.markup import format_latex_table
from hopepp.runtime.atomic import write_text

# Output file stem -> (question text, answer function, figure function).
QUESTIONS = {
    "novelty": (
        "Is HOPE++ a new proximity?",
        mechanism.evaluate_novelty_claim,
        figures.draw_novelty,
    ),
    "conditioning": (
        "Is RWR's matrix so ill-conditioned that round-off could hurt it?",
        mechanism.evaluate_conditioning_claim,
        figures.draw_conditioning,
    ),
    "components": (
        "Do small components explain HOPE++'s largest lead over RWR?",
        mechanism.evaluate_components_claim,
        figures.draw_components,
    ),
    "katz": (
        "Would a divergent β have made Katz lose to HOPE++?",
        comparison.evaluate_katz_claim,
        figures.draw_katz,
    ),
    "curves": (
        "Does RWR's curve oscillate more, and is HOPE++ better at small d?",
        comparison.evaluate_curves_claim,
        figures.draw_auc_curves,
    ),
    "protocol": (
        "Does HOPE++ win under another reading of the protocol?",
        comparison.evaluate_protocol_claim,
        figures.draw_protocol,
    ),
}


def write_verdicts(evidence: Evidence, page: Path) -> None:
    """Write the verdicts to `page`, and each question's table and figure to its directory."""
    sections = ["# Verdicts\n"]
    for name, (question, evaluate_claim, draw_figure) in QUESTIONS.items():
        answer = evaluate_claim(evidence)
        write_table(page.with_name(f"{name}.tsv"), answer.table)
        rounded = answer.table.drop(columns=["sd", "repeats"]).round(4)
        write_text(page.with_name(f"{name}.tex"), format_latex_table(rounded, question))
        figure_paths = [page.parent / "figures" / f"{name}.{suffix}" for suffix in ("png", "pdf")]
        draw_figure(figure_paths, question, answer.table, evidence)
        sections += [
            f"## {question}\n",
            f"**{answer.verdict}.** {answer.finding}\n",
            f"![{question}](figures/{name}.png)\n",
        ]
    write_text(page, "\n".join(sections))
