"""Times the package as its users call it: `python tests/benchmark.py [PART]...`

Every figure is the wall time of a whole process, with confinement on and every output written.
"""

import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL
from urllib.parse import urlencode
from urllib.request import urlopen

import nbclient
import nbformat
import psutil
from classroom import ITEMS, LAB, answering, code_cell, edited, rubric_with, write, zipped
from classroom import standard as invented
from playwright.sync_api import sync_playwright
from right_solutions import RIGHT_SOLUTIONS
from test_mutants import mutants
from test_review import serving
from test_site import hosted, make_distribution

from grader.definition.cells import grade_id

BIN = Path(sys.executable).parent
CORES = len(os.sched_getaffinity(0))
PEER_SAMPLE = 40
SIZES = 30, 300, 3000
BLANK = LAB.handout("de").read_bytes()
OWN_PLOT = "import matplotlib.pyplot as plt\nplt.plot(forward(pi, A, B, obs)[:, 1])\nplt.show()"
TABLES = "forward(pi, A, B, obs), np.array([[0.055, 0.328], [0.16, 0.58], [1, 1]])"
PLAIN_TESTS = {
    "backward_step": "np.allclose(backward_step(A, B, np.ones(2), 1), [0.16, 0.58])",
    "backward": "np.allclose(backward(A, B, obs)[0], [0.055, 0.328])",
    "smoothed_stormy": f"np.isclose(smoothed_stormy({TABLES})[0], 0.569939)",
    "sum_check": f"sum_check({TABLES})[1]",
    "filtered_vs_smoothed": f"filtered_vs_smoothed({TABLES})[2] == 0",
    "smoothing_adds": "smoothing_adds['a']",
    "terms": "terms['beta'] == 'c'",
    "why_differ": "why_differ == 'b'",
}


def run_all(data):
    notebook = nbformat.reads(data.decode(), 4)
    nbclient.NotebookClient(notebook, store_widget_state=False).execute()
    return notebook


@cache
def stored_outputs():
    return [cell.get("outputs") for cell in run_all(invented("de")).cells]


def submission(seed):
    """5% are blank. In the rest, each function is wrong in 20% and left out in 5% of cases."""
    rng = random.Random(seed)
    mistakes, answers = [], {}
    for item in ITEMS[:5]:
        fate = rng.random()
        if fate < 0.2:
            mistakes.append(rng.choice([m.id for m in LAB.mistakes if m.item == item]))
        elif fate < 0.25:
            answers[item] = None
        else:
            answers[item] = rng.choice(
                [s for s in RIGHT_SOLUTIONS[item].values() if "plot" not in s]
            )
    if rng.random() < 0.4:
        answers["why_differ"] = (
            f"why_differ = {rng.choice('abcd')!r}\nflip = {rng.choices([0, 1], k=6)}"
        )
    is_blank = rng.random() < 0.05
    own = [f"attempt = {seed}\nprint(forward(pi, A, B, obs) * attempt)"]
    own += ["%matplotlib inline"] * (rng.random() < 0.1) + [OWN_PLOT] * (rng.random() < 0.1)

    def work_on(notebook):
        for cell, outputs in zip(notebook["cells"], stored_outputs(), strict=True):
            is_tick = "lab.check" in cell["source"] and (mistakes or None in answers.values())
            if outputs and not is_blank and not is_tick:
                cell["outputs"] = outputs
        notebook["cells"] += map(code_cell, own)

    return edited(work_on, BLANK if is_blank else invented("de", mistakes, **answers))


def make_class(folder, size, name="s{}.ipynb"):
    for seed in range(size):
        write(folder, {name.format(seed + 1000): submission(seed)})
    return folder


def seconds(*commands):
    """Runs the commands side by side."""
    start = time.perf_counter()
    running = [subprocess.Popen(c, shell=True, stdout=DEVNULL, stderr=DEVNULL) for c in commands]
    assert {process.wait() for process in running} == {0}, commands
    return time.perf_counter() - start


def command(text, repeats=3, fresh=None):
    times = []
    for _ in range(repeats):
        if fresh:
            shutil.rmtree(fresh, ignore_errors=True)
        times.append(seconds(f"{BIN}/smoothing-lab {text}"))
    return statistics.median(times)


def grade(path, options="", repeats=3):
    return command(f"grade {path} --out {path}-out {options}", repeats, fresh=f"{path}-out")


def peak_megabytes(path, *options):
    """Of all processes together, with shared pages counted once."""
    process = psutil.Popen(
        [BIN / "smoothing-lab", "grade", path, "--out", f"{path}-memory", *options], stdout=DEVNULL
    )
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.05)
    return peak / 2**20


def report_seconds(report):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        marks = [time.perf_counter()]
        for action in [
            lambda: page.goto(report.as_uri()),
            lambda: page.click("#students th:nth-child(12) *"),
        ]:
            action()
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            marks.append(time.perf_counter())
    return f"{marks[1] - marks[0]:.2f} s, {marks[2] - marks[1]:.2f} s"


def stock_nbgrader(folder, size):
    """One course for each core. Test cells are one assert; the lab draws no pictures there."""
    source = json.loads(LAB.solved("de").read_bytes())
    for cell in source["cells"]:
        if grade_id(cell) in PLAIN_TESTS:
            cell["source"] = f"assert {PLAIN_TESTS[grade_id(cell)]}"
    courses = [folder / f"course{size}-{core}" for core in range(CORES)]
    for core, course in enumerate(courses):
        write(course, {"source/smoothing/smoothing_de.ipynb": json.dumps(source)})
        seconds(f"cd {course} && {BIN}/nbgrader generate_assignment smoothing")
        for seed in range(core, size, CORES):
            write(course, {f"submitted/s{seed}/smoothing/smoothing_de.ipynb": submission(seed)})
    steps = ["autograde smoothing", "generate_feedback smoothing", "export"]
    script = " && ".join(f"{BIN}/nbgrader {step}" for step in steps)
    return seconds(*(f"cd {course} && {script}" for course in courses))


def peer(folder):
    ours = [grade(make_class(folder / "class", 300))]
    few, many = stock_nbgrader(folder, CORES), stock_nbgrader(folder, CORES + PEER_SAMPLE)
    ours = statistics.mean([*ours, grade(folder / "class")])  # before and after, against drift
    theirs = (many - few) / PEER_SAMPLE
    yield "300 submissions", f"{ours:.2f} s, {ours / 0.3:.1f} ms each, start-up included"
    yield f"nbgrader, sample of {PEER_SAMPLE}", f"{theirs * 1000:.0f} ms each, start-up left out"
    yield "ratio", f"{theirs / (ours / 300):.0f}"


def scale(folder):
    small, large = make_class(folder / "small", 300), make_class(folder / "large", 3000)
    two, one, big = grade(small, "--jobs 2"), grade(small, "--jobs 1"), grade(large, repeats=1)
    yield (
        "300 submissions, two jobs and one",
        f"{two:.2f} s and {one:.2f} s, factor {one / two:.2f}",
    )
    yield (
        "3,000 submissions",
        f"{big:.1f} s, factor {big / two:.1f}; {peak_megabytes(large):.0f} MB",
    )
    yield "report of 3,000: open, sort", report_seconds(Path(f"{large}-out/report.html"))
    endless = answering(backward_step="def backward_step(*args):\n    while True:\n        pass")
    write(small, {f"s{1000 + n}.ipynb": endless for n in range(0, 300, 20)})
    extra = grade(small, "--jobs 2", repeats=1) - two
    yield (
        "300 with 15 endless loops",
        f"{extra:.1f} s more; their limits add up to 30 s on one core",
    )


def record(folder):
    """Each step is new to the record, and so is timed three times with other content."""
    for size in SIZES:
        grade(path := make_class(folder / f"class{size}", size), repeats=1)
        megabytes = Path(f"{path}-out/record.json").stat().st_size / 2**20
        yield f"{size} in the record: its size", f"{megabytes:.1f} MB"
        steps = {"a decision": [], "one late notebook": [], "the same download again": []}
        for n in range(3):
            write(folder, {"o.csv": f"student,item,points\ns100{n},terms,{n}"})
            write(folder, {f"late{n}.ipynb": submission(5000 + n)})
            given = [f"--overrides {folder}/o.csv", folder / f"late{n}.ipynb", path]
            for times, args in zip(steps.values(), given, strict=True):
                times.append(command(f"grade {args} --out {path}-out", repeats=1))
        regrade = rubric_with(folder, ("cpu_seconds: 2", "cpu_seconds: 3"))
        steps["a regrade of all"] = [command(f"grade --rubric {regrade} --out {path}-out", 1)]
        for step, times in steps.items():
            yield f"{size} in the record: {step}", f"{statistics.median(times):.2f} s"
        yield from review(f"{path}-out", size)


def review(results, size):
    start = time.perf_counter()
    with serving(results) as address:
        yield f"review of {size}: start", f"{time.perf_counter() - start:.1f} s"
        base, query = address.split("/?")

        def timed(page, **form):
            start = time.perf_counter()
            text = urlopen(f"{base}/{page}{query}", urlencode(form).encode() or None).read()
            return time.perf_counter() - start, text.decode()

        times = defaultdict(list)
        for n in range(5):
            for page in ["?", "students?", "class?", "copies?", f"item?id={ITEMS[n]}&"]:
                times[page.split("?")[0] or "queue"].append(timed(page)[0])
            took, text = timed(student := f"student?id=s{1010 + n}&")
            seen, token = re.search(r'"seen" value="(\w+)', text)[1], query.removeprefix("token=")
            times["student"].append(took)
            saved = timed(student, token=token, seen=seen, item="terms", points=n)
            times["a decision, and the page after it"].append(saved[0])
        times["files, after a decision"].append(timed("files?")[0])
    for page, own in times.items():
        yield (
            f"review of {size}: {page}",
            f"{statistics.median(own):.2f} s, at most {max(own):.2f} s",
        )


def slips(folder):
    """Each student has one random edit of a right solution, which no catalogue knows."""
    rng = random.Random(0)
    for n in range(300):
        item = rng.choice(ITEMS[:5])
        source = rng.choice(sorted(set(mutants(rng.choice([*RIGHT_SOLUTIONS[item].values()])))))
        write(folder / "class", {f"s{n}.ipynb": invented("de", **{item: source})})
    yield "300 with an uncatalogued slip each", f"{grade(folder / 'class', repeats=1):.1f} s"


def wasm(folder):
    one, many = make_class(folder / "one", 1), make_class(folder / "class", 40)
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    yield "wasm: first use, with one notebook", f"{grade(one, '--sandbox wasm', 1):.1f} s"
    yield "wasm: one notebook", f"{grade(one, '--sandbox wasm'):.1f} s"
    took, memory = grade(many, "--sandbox wasm", 1), peak_megabytes(many, "--sandbox=wasm")
    yield "wasm: 40 submissions", f"{took / 40 * 1000:.0f} ms each; {memory:.0f} MB"
    del os.environ["XDG_CACHE_HOME"]


def browser(folder):
    text = f"release {folder}/site --for browser --pyodide {make_distribution(folder / 'all')}"
    yield "release --for browser", f"{command(text, 1):.1f} s"
    with sync_playwright() as playwright, hosted(folder / "site") as address:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(f"{address}notebooks/index.html?path=smoothing_en.ipynb")
        for what, text in {"text": "On Monday the price", "Python": "Saved in this"}.items():
            page.get_by_text(text).locator("visible=true").first.wait_for(timeout=60_000)
            yield f"first visit: {what} is there", f"{time.perf_counter() - start:.1f} s"


def waits(folder):
    yield "--help", f"{command('--help', 9):.2f} s"
    yield "30 submissions", f"{grade(make_class(folder / 'thirty', 30)):.2f} s"
    one = write(folder, {"one.ipynb": invented("de", ["backward/normalised"])}) / "one.ipynb"
    yield "one notebook", f"{grade(one):.2f} s"
    output = {"output_type": "stream", "name": "stdout", "text": ["a line of output\n"] * 1_100_000}
    big = edited(lambda notebook: notebook["cells"][1].update(outputs=[output]))
    yield (
        "one notebook with 30 MB of output",
        f"{grade(write(folder, {'big.ipynb': big}) / 'big.ipynb'):.2f} s",
    )
    for platform, name in {
        "Moodle": "Student_{}_assignsubmission_file/lab.ipynb",
        "ILIAS": "Blatt/Abgaben/Last_First_login_{}/lab.ipynb",
        "Canvas": "student_{}_90210_lab.ipynb",
    }.items():
        download = zipped({name.format(1000 + seed): submission(seed) for seed in range(300)})
        path = write(folder, {f"{platform}.zip": download}) / f"{platform}.zip"
        yield f"{platform} zip of 300", f"{grade(path):.2f} s"
    course = folder / "course"
    yield (
        "release --for nbgrader",
        f"{command(f'release {course} --for nbgrader', fresh=course):.2f} s",
    )
    make_class(course, 300, "submitted/s{}/smoothing/smoothing_de.ipynb")
    yield "nbgrader course of 300, with gradebook", f"{grade(course):.2f} s"
    yield "300 with --no-sandbox", f"{grade(course, '--no-sandbox', 1):.1f} s"
    for text in [f"release {folder}/handout", f"demo --out {folder}/demo", "build", "validate"]:
        yield text.split()[0], f"{command(text, fresh=folder / 'demo'):.2f} s"
    for name, data in [("blank", BLANK), ("solved", invented("de"))]:
        start = time.perf_counter()
        run_all(data)
        yield f"Run all, {name}, with kernel start", f"{time.perf_counter() - start:.1f} s"


if __name__ == "__main__":
    os.environ["PATH"] = os.pathsep.join([str(BIN), *os.get_exec_path()])  # for nbgrader
    parts = {part.__name__: part for part in [peer, scale, record, slips, wasm, browser, waits]}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            for what, figure in parts[part](Path(scratch)):
                print(f"{what:52}{figure}", flush=True)
