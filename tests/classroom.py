"""Makes hand-ins and runs the command line on them."""

import csv
import io
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from grader.authoring import demo, validate
from grader.authoring.build import build
from grader.common.errors import CannotConfine
from grader.definition.lab import Lab
from grader.runner.launch import Sandbox, make_launcher

LAB = Lab.load()
ROOT = LAB.folder
# Most tests use the questions that are fixed, so that they hold however the pools grow.
FIXED = LAB.in_edition(LAB.editions.named("0.1.0"))
ANSWERS = FIXED.master.answers["en"]
ITEMS = list(ANSWERS)
standard = partial(demo.invented, LAB)
mark_notebooks = partial(validate.mark_notebooks, LAB)
_scratch = tempfile.TemporaryDirectory()


@cache
def _handout(language):
    path = Path(_scratch.name, language)
    path.write_text(build(FIXED, language)[1], "utf-8")
    return path


def invented(language, mistakes=(), /, **answers):
    return demo.invented(FIXED, language, mistakes, _handout(language), **answers)


COMMAND = [sys.executable, "-m", "grader"]
RIGHT = invented("de")
BLANK = invented("de", **dict.fromkeys(ITEMS))
FLAWED = invented("en", ["backward_step/no_emission"])  # 85 points
OLD_RUBRIC = Path(__file__).parent / "stored/format1/rubric.yaml"
# What release 0.1.0 gave for each right solution, mistake and mishap.
SAVED_MARKS = json.loads(Path(__file__).with_name("saved_marks.json").read_bytes())


@cache
def can_confine():
    with tempfile.TemporaryDirectory() as scratch:
        try:
            make_launcher(Sandbox.LINUX, Path(scratch), LAB.rubric.limits, []).close()
        except CannotConfine:
            return False
    return True


def code_cell(source):
    return {
        "cell_type": "code",
        "metadata": {},
        "outputs": [],
        "execution_count": 1,
        "source": source,
        "id": f"{zlib.crc32(source.encode()):x}",
    }


def edited(change, data=RIGHT):
    notebook = json.loads(data)
    change(notebook)
    return json.dumps(notebook, indent=1).encode()


def with_cells(*sources, data=RIGHT, at=1000):
    def insert(notebook):
        notebook["cells"][at:at] = map(code_cell, sources)

    return edited(insert, data)


def answering(language="en", **answers):
    return invented(language, (), **answers)


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def write(folder, files):
    """A name that ends in / is an empty folder."""
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            path.mkdir(exist_ok=True)
        else:
            path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rubric_with(folder, *edits):
    text = LAB.rubric_file.data.decode()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new, 1)
    return write(folder, {"rubric.yaml": text}) / "rubric.yaml"


def replace_in(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def copy_of_lab(folder):
    for name in ["lab", "solutions"]:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "rubric.yaml", folder)
    return folder


def copy_of_project(folder):
    shutil.copytree(
        ROOT / "grader", folder / "grader", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ["pyproject.toml", "README.md"]:
        shutil.copy(ROOT / name, folder)
    return copy_of_lab(folder)


def cli(*args, command=COMMAND, **options):
    command = [*command, *map(str, args)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=400, **options)


@dataclass
class Run:
    out: Path
    said: str

    @property
    def rows(self):
        with (self.out / "grades.csv").open(encoding="utf-8", newline="") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    @property
    def totals(self):
        return {k: float(row["total"]) if row["total"] else None for k, row in self.rows.items()}

    @property
    def results(self):
        results = json.loads((self.out / "results.json").read_bytes())["results"]
        return {result["student"]: result for result in results}

    def page(self, student):
        return (self.out / "feedback" / f"{student}.html").read_text("utf-8")


def as_saved(result):
    """A result of results.json, in the form of saved_marks.json."""
    items = result["items"]
    return {
        "status": result["status"],
        "points": [item["points"] for item in items],
        "failed": [
            f"{item['id']}/{check}"
            for item in items
            for check, held in item["checks"].items()
            if held is False
        ],
        "named": [item["mistake"] for item in items if item["mistake"]],
    }


def grade(*args, out, code=0, **options):
    done = cli("grade", *args, "--out", out, **options)
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return Run(out, done.stdout + done.stderr)


def grade_files(folder, files, *args, **options):
    return grade(write(folder / "in", files), *args, out=folder / "out", **options)
