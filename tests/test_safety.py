"""The instructor's files survive interruptions, reruns and our own faults."""

import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest
from classroom import (
    BLANK,
    COMMAND,
    FLAWED,
    RIGHT,
    cli,
    copy_of_lab,
    grade,
    grade_files,
    replace_in,
    snapshot,
    with_cells,
    write,
    zipped,
)

pytestmark = pytest.mark.slow
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def eventually(condition):
    for _ in range(600):
        if outcome := condition():
            return outcome
        time.sleep(0.05)
    return None


def limited(name, value):
    import resource

    return lambda: resource.setrlimit(getattr(resource, name), (value, value))


@posix
@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_stopping_leaves_results_whole_and_nothing_behind(tmp_path, stop, flags):
    before = snapshot(grade_files(tmp_path, {"ada.ipynb": RIGHT}).out)
    endless = with_cells("open('started', 'w').close()\nwhile True: pass")
    write(tmp_path, {"tmp/": b"", **{f"in/s{n}.ipynb": endless for n in range(20)}})
    command = [
        *COMMAND,
        "grade",
        tmp_path / "in",
        "--out",
        tmp_path / "out",
        *flags,
    ]
    env = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    process = subprocess.Popen(command, env=env, start_new_session=True, stderr=subprocess.PIPE)
    assert eventually(lambda: list((tmp_path / "tmp").glob("*/*/started")))
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, getattr(signal, stop))
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode

    def is_gone(member):
        try:
            return member.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert eventually(lambda: all(map(is_gone, family)))
    assert eventually(lambda: not list((tmp_path / "tmp").iterdir()))
    assert snapshot(tmp_path / "out") == before


@posix
def test_full_disk_leaves_results_whole(tmp_path):
    before = snapshot(grade_files(tmp_path, {"ada.ipynb": RIGHT}).out)
    files = {"ada.ipynb": BLANK, "bob.ipynb": RIGHT}
    run = grade_files(tmp_path, files, code=1, preexec_fn=limited("RLIMIT_FSIZE", 9000))
    assert "File too large" in run.said
    assert snapshot(run.out) == before


def test_rerun_removes_stale_pages_and_nothing_else(tmp_path):
    out = grade_files(tmp_path, {"ada.ipynb": RIGHT, "bob.ipynb": RIGHT}).out
    write(out, {"feedback/mine.html": "mine", "grades.csv": "edited", "feedback/cy.html": "also"})
    (tmp_path / "in/bob.ipynb").rename(tmp_path / "in/cy.ipynb")
    write(tmp_path, {"o.csv": "student,item,points\nbob,not_in_course,"})
    run = grade_files(tmp_path, {}, "--overrides", tmp_path / "o.csv")
    assert sorted(os.listdir(out / "feedback")) == ["ada.html", "cy.html", "mine.html"]
    assert sorted(snapshot(out / "kept").values()) == [b"also", b"edited"]
    assert str(Path("kept", "1", "grades.csv")) in run.said
    assert "No longer there: bob" in run.said


def test_results_inside_the_class_folder_are_nobodys_hand_in(tmp_path):
    write(
        tmp_path,
        {"ada.ipynb": RIGHT, "bob.ipynb": FLAWED, "env/pyvenv.cfg": "", "env/x/y.ipynb": ""},
    )
    for out in ["results", "results", "other"]:
        assert grade(tmp_path, out=tmp_path / out).totals == {"ada": 100, "bob": 85}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["in", "--out", "in"], "among the submissions"),
        (["in", "--out", "in/ada.ipynb/x"], "cannot be written"),
        (["empty", "--out", "out"], "no submission"),
        (["nowhere", "--out", "out"], "does not exist"),
        (["in", "--out", "out", "--jobs", "0"], "--jobs"),
        (["in", "--out", "newer"], "newer version"),
    ],
)
def test_wrong_call(tmp_path, args, message):
    write(tmp_path, {"in/ada.ipynb": RIGHT, "empty/": b"", "newer/results.json": '{"format": 99}'})
    before = snapshot(tmp_path)
    done = cli("grade", *args, cwd=tmp_path)
    assert (done.returncode, snapshot(tmp_path)) == (2, before)
    assert message in done.stderr


def lab_that_fails(folder, fault):
    """Its check of `why_differ` evaluates `fault` for the answer "a"."""
    line = "    letter = REASON.read(student.why_differ)\n"
    check = copy_of_lab(folder / "lab") / "solutions/checks/test_why_differ.py"
    replace_in(check, line, f"{line}    import os\n    letter == 'a' and {fault}\n")
    return folder / "lab"


TWENTY = {f"s{n:02}.ipynb": RIGHT for n in range(20)} | {
    "s07.ipynb": with_cells("why_differ = 'a'")
}


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("fault", ["1 / 0", "os._exit(1)"])
def test_our_fault_is_an_error_in_that_row_alone(tmp_path, fault, jobs):
    lab = lab_that_fails(tmp_path, fault)
    run = grade_files(tmp_path, TWENTY, "--jobs", jobs, "--lab", lab, code=1)
    assert run.totals == dict.fromkeys(run.rows, 100) | {"s07": None}
    assert (len(run.rows), run.rows["s07"]["status"]) == (20, "error")


@posix
@pytest.mark.parametrize("jobs", [1, 2])
def test_submission_of_a_killed_worker_is_tried_once_more(tmp_path, jobs):
    flag = write(tmp_path, {"kill": ""}) / "kill"
    once = f"os.path.exists({str(flag)!r}) and (os.remove({str(flag)!r}), os.kill(os.getpid(), 9))"
    run = grade_files(tmp_path, TWENTY, "--jobs", jobs, "--lab", lab_that_fails(tmp_path, once))
    assert not flag.exists()
    assert run.totals == {name[:3]: 100 for name in TWENTY} | {"s07": 94}
    assert {row["status"] for row in run.rows.values()} == {"ok"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_oversized_input_is_refused_under_a_cap_on_memory(tmp_path):
    write(tmp_path / "in", {"ada.ipynb": RIGHT, "lists.ipynb": b'{"x": [' + b"[]," * 20_000_000})
    with open(tmp_path / "in/huge.ipynb", "wb") as file:
        file.truncate(50 << 30)
    with (
        zipfile.ZipFile(
            tmp_path / "in/bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as bomb,
        bomb.open("lab.ipynb", "w") as member,
    ):
        for _ in range(1100):
            member.write(bytes(1 << 20))
    inner = zipped({"lab.ipynb": bytes(90 << 20)})
    write(tmp_path / "in", {"many.zip": zipped({f"{n}.zip": inner for n in range(200)})})
    os.mkfifo(tmp_path / "in/pipe.ipynb")
    (tmp_path / "in/link.ipynb").symlink_to(tmp_path / "in/ada.ipynb")
    rows = grade_files(tmp_path, {}, preexec_fn=limited("RLIMIT_AS", 1 << 30)).rows
    causes = {
        "huge": "100 MB",
        "bomb": "100 MB",
        "many": "500 MB",
        "lists": "cut off",
        "pipe": "special",
        "link": "link",
    }
    assert rows.pop("ada")["total"] == "100"
    assert {name: causes[name] in row["note"] for name, row in rows.items()} == dict.fromkeys(
        causes, True
    )
