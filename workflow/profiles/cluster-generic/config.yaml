# snakemake --profile workflow/profiles/cluster-generic
# The commands are SLURM's: replace them with your scheduler's.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  mkdir -p results/.cluster && sbatch --parsable --output=results/.cluster/%j.log
  --cpus-per-task={threads} --mem={resources.mem_mb} --time={resources.runtime}
cluster-generic-cancel-cmd: scancel
jobs: 50
retries: 2 # Each rule doubles its memory and runtime on a retry.
latency-wait: 60
rerun-incomplete: true
show-failed-logs: true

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
