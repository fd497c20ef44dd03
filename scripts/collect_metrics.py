from hopepp.evaluation.measurements import KEYS, build_curve_table, build_metric_table
from hopepp.evaluation.statistics import compute_mean_curves
from hopepp.io.write.tsv import write_table
from hopepp.study.collect import read_rows
from hopepp.study.job import run_job

with run_job(snakemake):
    rows = read_rows(snakemake.input)
    table = build_metric_table(rows)
    # Timings go to a separate file, so that metrics.tsv is identical between runs.
    write_table(snakemake.output.metrics, table.drop(columns="seconds"))
    write_table(snakemake.output.timings, table[[*KEYS, "protocol", "seconds"]])
    write_table(snakemake.output.curves, compute_mean_curves(build_curve_table(rows)))
