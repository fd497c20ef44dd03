"""The conda environment against the lock file and the scripts."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import grimp
import yaml
from processes import ROOT

from hopepp.study.cache_keys import find_imported_modules
from hopepp.study.provenance import PACKAGES

ENVIRONMENT = yaml.safe_load((ROOT / "envs" / "hopepp.yaml").read_text())
*CONDA_ENTRIES, PIP_SECTION = ENVIRONMENT["dependencies"]
PINS = dict(
    re.findall(r"^([\w-]+)==?([\d.]+)", "\n".join(CONDA_ENTRIES + PIP_SECTION["pip"]), re.M)
)
NOT_PINNED = {"hopepp", "cupy", "cupyx"}  # These come from the host's install.


def test_pinned_versions_match_lock_file_and_python_version():
    packages = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
    locked = {package["name"]: package.get("version") for package in packages}
    locked["python"] = (ROOT / ".python-version").read_text().strip()
    assert {name: locked[name] for name in PINS} == PINS
    assert PINS.keys() >= set(PACKAGES)


def test_environment_pins_all_script_dependencies():
    scripts = list((ROOT / "scripts").glob("*.py"))
    imports = grimp.build_graph("hopepp", include_external_packages=True, cache_dir=None)
    library = {"hopepp"}.union(*(find_imported_modules(script.stem) for script in scripts))
    modules = {
        name.split(".")[0]
        for module in library
        for name in imports.find_modules_directly_imported_by(module)
    }
    for script in scripts:
        modules |= set(re.findall(r"^(?:from|import) (\w+)", script.read_text(), re.M))
    distributions = packages_distributions()
    required = {
        distributions[module][0] for module in modules - sys.stdlib_module_names - NOT_PINNED
    }
    required = {name.lower().replace("_", "-") for name in required}
    indirect = {"python", "pyyaml", "rich", "tabulate"}
    assert required | indirect | {"xgboost", "xgboost-cpu"} == set(PINS)
