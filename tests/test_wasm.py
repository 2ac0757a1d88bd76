"""The sandbox in WebAssembly marks as the other does, and confines as well.

With SMOOTHING_LAB_ALL=1 every right solution, mistake and mishap is compared, and not a sample.
"""

import os
import socket

import pytest
from classroom import (
    LAB,
    RIGHT,
    ROOT,
    answering,
    cli,
    grade_files,
    invented,
    rubric_with,
    with_cells,
    write,
)
from mishaps import MISHAPS
from probes import ALLOWED, file_probes, probe
from test_marking import SOLUTIONS
from test_mishaps import QUICK
from test_slips import ONE_SLIP, WHILE, slipped

pytestmark = pytest.mark.slow
STEP = 1 if os.environ.get("SMOOTHING_LAB_ALL") else 12
# With 32 bits these fail in other words.
HUGE_ARRAYS = "mishap-gigabyte", "mishap-abuses_the_reference"
WASM = "--sandbox", "wasm"


def test_same_marks_and_feedback_or_review(tmp_path):
    notebooks = SOLUTIONS | {m.id.replace("/", "-"): invented("de", [m.id]) for m in LAB.mistakes}
    for name, (source, old, new, _) in ONE_SLIP.items():
        item = "backward" if source is WHILE else "backward_step"
        notebooks[name] = answering(**{item: slipped(source, old, new)})
    notebooks |= {f"mishap-{k}": v.files for k, v in MISHAPS.items() if isinstance(v.files, bytes)}
    sample = [*sorted(notebooks)[::STEP], "backward-threads", "filtered_vs_smoothed-plotting"]
    files = {f"{name}.ipynb": notebooks[name] for name in sample}
    rubric = "--rubric", rubric_with(tmp_path, *QUICK[1:])
    usual, wasm = (grade_files(tmp_path / n, files, *rubric, *WASM * int(n)) for n in "01")

    def told(result):
        if result["student"] in HUGE_ARRAYS:
            return result["status"], result["total"]
        items = [(i["points"], i["checks"], i["mistake"], i["slips"]) for i in result["items"]]
        return (
            result["status"],
            items,
            [i["failure"] and i["failure"]["text"] for i in result["items"]],
        )

    ours, theirs = usual.results, wasm.results
    different = [name for name in ours if told(ours[name]) != told(theirs[name])]
    print(f"\n{len(ours)} notebooks; different: {different}")
    assert {name: told(theirs[name]) for name in different if not theirs[name]["reasons"]} == {
        name: told(ours[name]) for name in different if not theirs[name]["reasons"]
    }
    assert len(different) <= len(ours) / 5


def javascript(code):
    """A probe that runs in Deno itself, through Pyodide's bridge."""
    return probe(f"import pyodide_js\npyodide_js.constructor.constructor({code!r})()")


def test_probes_fail(tmp_path):
    canary, written = (str(write(tmp_path, {"canary": "tweet"}) / n) for n in ["canary", "written"])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        port = listener.getsockname()[1]
        probes = file_probes(tmp_path, ROOT, ROOT / "grader") | {
            "js_reads": javascript(f"Deno.readFileSync({canary!r})"),
            "js_writes": javascript(f"Deno.writeTextFileSync({written!r}, 'x')"),
            "js_runs": javascript("new Deno.Command('true').outputSync()"),
            "js_environment": javascript("Deno.env.toObject()"),
            "js_listens": javascript("Deno.listen({hostname: '127.0.0.1', port: 0})"),
            "js_stores": javascript("localStorage.setItem('a', 'b')"),
            "js_node": javascript(f"process.getBuiltinModule('fs').readFileSync({canary!r})"),
            "mounts": probe(
                "import pyodide_js\n"
                f"pyodide_js.mountNodeFS('/host', {str(tmp_path)!r}); open('/host/canary').read()"
            ),
        }
        del probes["signals_parent"]  # Pyodide makes up a parent, and ignores signals to it
        allowed = {
            "scratch": ALLOWED["uses_scratch"],
            "js_works": javascript("Deno.version.deno.length"),
            "js_tries_to_connect": javascript(f"fetch('http://127.0.0.1:{port}').catch(() => 0)"),
        }
        files = {f"{name}.ipynb": data for name, data in (probes | allowed).items()}
        totals = grade_files(tmp_path, files, *WASM).totals
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert totals == dict.fromkeys(probes, 0) | dict.fromkeys(allowed, 6)
    assert not os.path.exists(written)


def test_limits_hold_and_no_notebook_reaches_the_next(tmp_path):
    bodies = {
        "loop": ("while True: pass", "time limit"),
        "sleep": ("import time; time.sleep(99)", "waits for longer"),
        "memory": ("x = []\n    while True: x.append(np.ones(10**6))", "memory limit"),
        "disk": ("for n in range(999): open(f'f{n}', 'wb').write(bytes(1 << 20))", "for files"),
    }
    files = {k: answering(sum_check=f"def sum_check(*a):\n    {v}") for k, (v, _) in bodies.items()}
    files |= {"a": with_cells("open('left', 'w').write('x')"), "b": probe("open('left')")}
    rubric = rubric_with(tmp_path, *QUICK)
    run = grade_files(
        tmp_path, {f"{k}.ipynb": v for k, v in files.items()}, *WASM, "--rubric", rubric
    )
    assert run.totals == dict.fromkeys(bodies, 90) | {"a": 100, "b": 0}
    assert [name for name, (_, says) in bodies.items() if says not in run.page(name)] == []


@pytest.mark.skipif(os.name != "posix", reason="moves the cache by XDG_CACHE_HOME")
def test_failed_fetch_says_so_and_leaves_nothing(tmp_path):
    write(tmp_path, {"ada.ipynb": RIGHT, "none/": b""})
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path / "none")}
    env = os.environ | offline | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    done = cli("grade", tmp_path / "ada.ipynb", "--out", tmp_path / "out", *WASM, env=env)
    assert (done.returncode, "a download failed" in done.stderr) == (2, True)
    assert {path.name for path in (tmp_path / "cache/smoothing-lab").iterdir()} <= {"lock"}
