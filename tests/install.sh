#!/usr/bin/env bash
# Install the repository's HEAD by its git URL into a clean environment, which builds the wheel and
# resolves the latest dependencies. Dry-run the bundled studies and run the tutorial from it.
set -euo pipefail
repository=$(git rev-parse --show-toplevel)
work_dir=$(mktemp -d)
trap 'rm -rf "$work_dir"' EXIT

uv venv --quiet "$work_dir/env"
cd "$work_dir"
uv pip install --quiet --compile-bytecode --python env "git+file://$repository" \
  hypothesis pytest pytest-xdist
env/bin/hopepp run --dry-run --quiet all --cores 1 demo verify claims leaderboard > log 2>&1 \
  || { cat log; exit 1; }
env/bin/pytest --quiet -n0 -m studies "$repository/tests/test_docs.py::test_tutorial_runs_documented_commands"
