#!/usr/bin/env bash
# Start a one-node SLURM on loopback, run the demo and a custom study through the bundled
# profiles, and compare the metrics with a local run's.
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail

# Private network, mount and PID namespaces isolate the test from the host, and terminate any
# remaining process when this script exits.
if [ -z "${HOPEPP_IN_NAMESPACE:-}" ]; then
  HOPEPP_IN_NAMESPACE=1 exec unshare --net --mount --pid --fork --kill-child --mount-proc bash "$0"
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo # With 127.0.0.1 alone, getaddrinfo fails in the daemons.

work_dir=$(mktemp -d)
chmod 755 "$work_dir"
daemon_pids=()
trap 'kill "${daemon_pids[@]}"; wait; rm -rf "$work_dir"' EXIT
mkdir "$work_dir"/{etc,state,spool,local,slurm,generic,shards}

# The executor drops SLURM_CONF before its inner srun, so the file must be at the default path.
mount --bind "$work_dir/etc" /etc/slurm
cat > /etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$work_dir/munge.socket
StateSaveLocation=$work_dir/state
SlurmdSpoolDir=$work_dir/spool
SlurmctldPidFile=$work_dir/slurmctld.pid
SlurmdPidFile=$work_dir/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
AccountingStorageType=accounting_storage/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=600
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=16 RealMemory=32000
PartitionName=main Nodes=ALL Default=YES
CONF

(umask 077 && head -c 128 /dev/urandom > "$work_dir/munge.key")
munged --foreground --key-file="$work_dir/munge.key" --socket="$work_dir/munge.socket" \
  --pid-file="$work_dir/munge.pid" --seed-file="$work_dir/munge.seed" 2> "$work_dir/munge.log" &
daemon_pids+=($!)
timeout 20 sh -c "until [ -S $work_dir/munge.socket ]; do sleep 0.1; done"
for daemon in slurmctld slurmd; do
  $daemon -D 2> "$work_dir/$daemon.log" &
  daemon_pids+=($!)
done
timeout 60 sh -c 'until sinfo --noheader | grep -q idle; do sleep 0.5; done' || { tail "$work_dir"/*.log; exit 1; }

cat > "$work_dir/custom.yaml" <<CONF
datasets: [synthetic]
methods: [{name: short walks, method: rwr, alpha: 0.5}]
dims: [6]
repeats: 3
CONF
# This graph is too large for exhaustive lists, so the shards search candidates.
python -c "import networkx as nx; nx.write_edgelist(nx.barabasi_albert_graph(20100, 2, 0), '$work_dir/large.txt', data=False)"
cat > "$work_dir/shards.yaml" <<CONF
study: shards
datasets: [{name: large, path: $work_dir/large.txt}]
tasks: [predictions]
predictions: {method: resource_allocation, all_nodes: true, top: 3, shards: 2}
CONF
run_workflow() {
  (cd "$work_dir/$1" && shift && timeout 600 hopepp run "$@" --configfile "$work_dir/${study:-custom}.yaml" > log 2>&1 || { tail -n 80 log; exit 1; })
}
run_workflow local all demo --cores 2
run_workflow slurm all demo --profile slurm --seconds-between-status-checks 1 \
  --slurm-init-seconds-before-status-checks 1
job_count=$(squeue --noheader --states=completed | wc -l)
run_workflow generic results/custom/metrics.tsv --profile cluster-generic --seconds-between-status-checks 1

for table in slurm/results/{demo,custom}/metrics.tsv generic/results/custom/metrics.tsv; do
  cmp "$work_dir/$table" "$work_dir/local/${table#*/}"
done
step_count=$(grep -c '^Finished jobid' "$work_dir/local/log")
[ "$job_count" -gt 0 ] && [ $((2 * job_count)) -lt "$step_count" ] || { echo "$job_count SLURM jobs for $step_count steps"; exit 1; }
echo "SLURM metrics match the local run's, with $step_count steps in $job_count jobs"

cd "$work_dir/shards"
study=shards run_workflow shards results/shards/predictions/large.all_nodes.tsv --profile slurm \
  --seconds-between-status-checks 1 --slurm-init-seconds-before-status-checks 1
hopepp predict results/shards/predictions/large.hopepp --all-nodes --top 3 --probability > unsharded.tsv
cmp unsharded.tsv results/shards/predictions/large.all_nodes.tsv
[ "$(grep -c '^Finished jobid.*search_shard' log)" = 2 ]
echo "Two shards on SLURM give the unsharded lists"
