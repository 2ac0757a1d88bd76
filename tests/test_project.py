"""The package installs and works outside the checkout."""

import os
import re
import shutil
import site
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pytest
from classroom import (
    ROOT,
    can_confine,
    cli,
    copy_of_project,
    grade,
    write,
)
from probes import ALLOWED, file_probes


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(r"^python3 .*pytest.*$", (ROOT / "README.md").read_text("utf-8"), re.M)
    assert command in (ROOT / ".ci/run").read_text().splitlines()


@pytest.fixture(scope="module")
def installed():
    """A wheel, built from the sdist, in an environment that borrows the other packages."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        source = copy_of_project(folder / "source")
        subprocess.run([sys.executable, "-m", "build", "-nx", "-o", folder, source], check=True)
        shutil.rmtree(source)
        venv.create(folder / "env", symlinks=True)
        python = folder / "env/bin/python"
        install = ["--python", python, "install", "-q", "--no-deps", *folder.glob("*.whl")]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True)
        [packages] = folder.glob("env/lib/*/site-packages")
        (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
        yield folder, packages / "grader"


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="knows the POSIX layout of environments only")
@pytest.mark.parametrize("command", ["demo", "validate"])
def test_wheel_works_outside_the_checkout(installed, command):
    folder, _ = installed
    done = cli(command, command=[folder / "env/bin/smoothing-lab"], cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr


# Root's files stay readable for this user, as the interpreter may lie in root's home.
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
AS_NOBODY += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


@pytest.mark.slow
@pytest.mark.skipif(not can_confine(), reason="this machine cannot confine")
@pytest.mark.parametrize("prefix", [[], AS_NOBODY], ids=["this_user", "nobody"])
def test_wheel_confines_beside_its_environment(installed, prefix):
    folder, package = installed
    if prefix and (os.geteuid() or not shutil.which("setpriv")):
        pytest.skip("only root can become another user")
    probes = file_probes(folder, package / "bundled", package)
    write(folder, {"canary": "tweet"} | {f"in/{k}.ipynb": v for k, v in (probes | ALLOWED).items()})
    if prefix:
        (folder / "written").unlink(missing_ok=True)
        shutil.chown(folder / "canary", 65534)
    options = {"out": folder / f"out{len(prefix)}", "cwd": folder}
    options["command"] = [*prefix, folder / "env/bin/smoothing-lab"]
    assert grade("in", **options).totals == dict.fromkeys(probes, 0) | dict.fromkeys(ALLOWED, 6)
    assert grade("in", "--no-sandbox", **options).totals == dict.fromkeys(probes | ALLOWED, 6)
