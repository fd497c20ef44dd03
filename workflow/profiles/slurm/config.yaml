# snakemake --profile workflow/profiles/slurm
executor: slurm
jobs: 50
retries: 2 # Each rule doubles its memory and runtime on a retry.
latency-wait: 60
rerun-incomplete: true
show-failed-logs: true

# squeue works on every cluster; the default, sacct, only where accounting is enabled. The plugin falls
# back to sacct if MinJobAge is under three times slurm-init-seconds-before-status-checks (40), so
# a shorter interval would lose finished jobs on sites that purge them early.
slurm-status-command: squeue

# Your site may need these:
# default-resources:
#   slurm_account: my-account
#   slurm_partition: short
#
# With `device: cuda`, jobs that run the solver request one GPU. Rules that share a job (embed and
# evaluate) must name the same partition.
# set-resources:
#   embed: {slurm_partition: gpu}
#   evaluate: {slurm_partition: gpu}
#   classify_nodes: {slurm_partition: gpu}
#   fit_model: {slurm_partition: gpu}

# A dataset is loaded and split in one job, a method is embedded and evaluated in one, and a
# study's tables and figures are written in one. Each submission batches three jobs of a group.
# `embed` and `evaluate` set their group per job: `fit`, or `repeat` for one repeat of a large graph.
groups:
  - load_graph=prepare
  - split_edges=prepare
  - classify_nodes=fit
  - diagnose_walks=fit
  - describe_datasets=present
  - collect_metrics=present
  - collect_classes=present
  - summarise=present
  - record_provenance=present
  - draw_metrics=present
  - draw_classes=present
  - draw_cost=present
group-components:
  - prepare=3
  - fit=3
  - present=3

# By default, Snakemake runs a group's independent steps in parallel and requests the sum of their
# CPUs and memory. Each step needs the job's only unit of `turn`, so they run sequentially.
resources:
  - turn=1
set-resource-scopes:
  - turn=local
