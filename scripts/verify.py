from hopepp.errors import HopeppError
from hopepp.paper.verification import verify_results
from hopepp.study.job import run_job

with run_job(snakemake):
    passed, report = verify_results(snakemake.input.actual, snakemake.input.expected)
    print(report, end="")
    if not passed:
        raise HopeppError("the results differ from those in resources/expected; see the FAIL lines")
