"""The lab can be changed, proved and shipped, by the steps that the docs give."""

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
    RIGHT,
    can_confine,
    cli,
    copy_of_project,
    grade,
    grade_files,
    with_cells,
    write,
)
from probes import ALLOWED, file_probes

from grader.definition import paths


def replace_in(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


@pytest.fixture
def project(tmp_path):
    return copy_of_project(tmp_path)


@pytest.mark.parametrize(
    ("file", "old", "new", "rebuild", "cause"),
    [
        ("rubric.yaml", "points: 15", "points: 14", False, "run `smoothing-lab build`"),
        (
            "solutions/master.md",
            "return A @ (B",
            "return A.T @ (B",
            False,
            "fail the check on the sum",
        ),
        ("solutions/master.md", "rtol=1e-9", "rtol=1e-9 + 1", False, "absolute_tolerance"),
        (
            "solutions/master.md",
            "joint = alpha * beta",
            "joint = alpha * beta * beta",
            True,
            "FAILED Both references",
        ),
        (
            "solutions/master.md",
            "Mind the sign.",
            "np.argmax(np.abs(smoothed - filtered))",
            True,
            "the solution of filtered",
        ),
        (
            "grader/checks/test_sum_check.py",
            "@cases(TINY,",
            "@cases(ORDINARY,",
            False,
            "absolute_tolerance costs points in []",
        ),
    ],
)
def test_validate_fails_with_the_cause(project, file, old, new, rebuild, cause):
    replace_in(project / file, old, new)
    if rebuild:
        assert cli("build", cwd=project).returncode == 0
    done = cli("validate", cwd=project)
    assert done.returncode
    assert cause in done.stdout + done.stderr


def test_ninth_item_by_the_docs(project):
    guide = (paths.ROOT / "docs/maintaining.md").read_text("utf-8")
    section = guide.split("## Add an item")[1].split("\n## ")[0]
    master, check, entry = re.findall(r"^````\w+\n(.*?)^````", section, re.MULTILINE | re.DOTALL)
    extra = "%% if de\n## Zugabe"
    replace_in(project / "solutions/master.md", extra, f"{master}\n{extra}")
    write(project, {"grader/checks/test_likelihood.py": check})
    replace_in(project / "rubric.yaml", "\nlimits:", f"\n{entry}\nlimits:")
    assert cli("build", cwd=project).returncode == 0
    done = cli("validate", cwd=project)
    assert (done.returncode, "score 105" in done.stdout) == (0, True), done.stdout
    assert "## 9. The probability of the data (5 points)" in (
        project / "lab/smoothing_en.ipynb"
    ).read_text("utf-8")
    files = {
        "eight.ipynb": RIGHT,
        "nine.ipynb": with_cells("def likelihood(alpha):\n    return sum(alpha[len(alpha) - 1])"),
        "wrong.ipynb": with_cells("def likelihood(alpha):\n    return alpha.sum()"),
    }
    assert grade_files(project, files, cwd=project).totals == {
        "eight": 100,
        "nine": 105,
        "wrong": 100,
    }


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(
        r"^python3 .*pytest.*$", (paths.ROOT / "README.md").read_text("utf-8"), re.M
    )
    assert command in (paths.ROOT / ".ci/run").read_text().splitlines()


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


@pytest.mark.skipif(os.name != "posix", reason="knows the POSIX layout of environments only")
@pytest.mark.parametrize("command", ["demo", "validate"])
def test_wheel_works_outside_the_checkout(installed, command):
    folder, _ = installed
    done = cli(command, command=[folder / "env/bin/smoothing-lab"], cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr


# Root's files stay readable for this user, as the interpreter may lie in root's home.
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
AS_NOBODY += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]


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
