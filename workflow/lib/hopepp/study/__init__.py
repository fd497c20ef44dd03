"""Library code behind the workflow's rules and scripts. It does not import Snakemake."""
