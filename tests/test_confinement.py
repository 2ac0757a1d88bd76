"""Each probe fails when confined and succeeds with --no-sandbox, so that it could fail here."""

import os
import socket
from contextlib import closing

import pytest
from classroom import (
    BLANK,
    LAB,
    RIGHT,
    ROOT,
    answering,
    can_confine,
    cli,
    grade,
    grade_files,
    with_cells,
    write,
)
from probes import ALLOWED, file_probes, probe

from grader.intake.notebook import read_notebook
from grader.marking.marker import Marker
from grader.runner.launch import Sandbox, make_launcher
from grader.runner.limits import Budget

pytestmark = pytest.mark.slow
confined = pytest.mark.skipif(not can_confine(), reason="this machine cannot confine")


@confined
def test_probes_succeed_only_without_the_sandbox(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        probes = file_probes(tmp_path, ROOT, ROOT / "grader") | {
            "connects": probe(f"import socket; socket.create_connection({listener.getsockname()})"),
            "sets_limits": probe("import resource as r; r.setrlimit(r.RLIMIT_CORE, (0, 0))"),
            "aims_sigio": probe(
                "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, os.getppid())"
            ),
            "truncates_by_name": probe(f"os.truncate({str(tmp_path / 'canary')!r}, 4)"),
            "writes_large_file": probe("open('big', 'wb').write(bytes(20 << 20))"),
        }
        files = {f"{name}.ipynb": data for name, data in (probes | ALLOWED).items()}
        write(tmp_path, {"canary": "tweet"})
        assert grade_files(tmp_path, files).totals == dict.fromkeys(probes, 0) | dict.fromkeys(
            ALLOWED, 6
        )
        assert not (tmp_path / "written").exists()
        assert grade_files(tmp_path, files, "--no-sandbox").totals == dict.fromkeys(
            probes | ALLOWED, 6
        )


def test_no_secret_is_in_reach_of_a_notebook(tmp_path):
    in_memory = """
        import gc
        wanted = ["joint.sum(" + "axis=1)", "classmate's " + "secret", "def test_" + "ordinary"]
        texts = [x for o in gc.get_objects() for x in gc.get_referents(o) if isinstance(x, str)]
        assert [x for x in texts for w in wanted if w in x and x not in wanted]
    """
    files = {
        "a_classmate.ipynb": with_cells('open("left", "w").write("x")\nx = "classmate\'s secret"'),
        "finds_memory.ipynb": probe(in_memory),
        "finds_own_plant.ipynb": probe(
            "        globals()['x'] = [\"classmate's secret!\"]" + in_memory
        ),
        "finds_leftover.ipynb": probe("open('left')"),
        "finds_variable.ipynb": probe("os.environ['COURSE_TOKEN']"),
    }
    totals = grade_files(
        tmp_path, files, "--jobs", 1, env=os.environ | {"COURSE_TOKEN": "x"}
    ).totals
    assert [name for name, total in totals.items() if total] == ["a_classmate", "finds_own_plant"]


def test_disk_use_is_bounded(tmp_path):
    many = "for n in range(10**4):\n        open(f'f{n}', 'wb').write(bytes(1 << 20))"
    notebook = answering(backward=f"def backward(*args):\n    {many}")
    run = grade_files(tmp_path, {"ada.ipynb": notebook})
    assert run.totals == {"ada": 85}
    assert "limit of 32 MB for files" in run.page("ada")


@pytest.mark.parametrize("item", ["backward_step", "backward", "sum_check"])
def test_endless_loop_costs_one_limit(tmp_path, item):
    loop = f"def {item}(*args):\n    while True: backward_step"
    notebook, budget = read_notebook(answering(**{item: loop}), LAB), Budget(LAB.rubric.limits)
    with closing(make_launcher(Sandbox.IF_POSSIBLE, tmp_path, budget.limits, [])) as launcher:
        marks, _ = Marker(LAB, launcher).mark(notebook, LAB.items, budget)
    assert [each.id for each in marks if not each.points] == [item]
    assert budget.spent // budget.limits.cpu_seconds == 1


def test_refuses_where_it_cannot_confine(tmp_path):
    broken = {"no/py_landlock.py": "raise OSError('Landlock is off')", "in/ada.ipynb": RIGHT}
    env = os.environ | {"PYTHONPATH": str(write(tmp_path, broken) / "no")}
    assert grade(tmp_path / "in", out=tmp_path / "wasm", env=env).totals == {"ada": 100}
    write(tmp_path, {"no/deno.py": "raise ImportError"})
    done = cli("grade", tmp_path / "in", "--out", tmp_path / "out", env=env)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 2)
    assert all(text in done.stderr for text in ["Landlock is off", "[wasm]", "--no-sandbox"])
    assert not (tmp_path / "out").exists()
    done = cli("demo", "--out", tmp_path / "demo", env=env)
    assert (done.returncode, "run unconfined" in done.stderr) == (0, True)


def test_no_sandbox_needs_nothing_that_only_linux_has(tmp_path):
    hide = (
        "import os, signal, socket, sys\n"
        "sys.modules.update(py_landlock=None, pyseccomp=None)\n"
        "del os.fork, os.setsid, socket.send_fds, socket.recv_fds, signal.setitimer\n"
    )
    write(tmp_path, {"no/sitecustomize.py": hide})
    files = {
        "right.ipynb": RIGHT,
        "blank.ipynb": BLANK,
        "lent.ipynb": answering(backward_step="def backward_step(*args):\n    while True: pass"),
        "crash.ipynb": with_cells("import os; os._exit(1)", "print('x' * 10**6); input()", at=3),
    }
    env = os.environ | {"PYTHONPATH": str(tmp_path / "no")}
    run = grade(write(tmp_path / "in", files), "--no-sandbox", out=tmp_path / "out", env=env)
    assert run.totals == {"right": 100, "blank": 0, "lent": 85, "crash": 100}
