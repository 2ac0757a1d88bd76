"""Like answers, and likely copies."""

import html
import random
import re

import pytest
from classroom import ITEMS, LAB, RIGHT, answering, grade_files, invented, with_cells
from right_solutions import RIGHT_SOLUTIONS

from grader.outputs.alike import code_shape
from grader.records.results import ItemResult

LOOP = """def backward_step(A, B, beta_next, obs_next):
    total = np.zeros(len(A))
    for i in range(len(A)):
        for j in range(len(A)):
            weight = A[i, j] + B[j, obs_next]
            total[i] += weight ** beta_next[j] / (1 + len(B))
    total = np.array([float(value) for value in total])
    return total * np.max(beta_next)"""


def shape(code):
    return code_shape(ItemResult("x", 0, answer=code))


def test_names_comments_and_layout_make_no_difference():
    renamed = LOOP.replace("total", "summe").replace("):\n", '):\n    "Mine."  # so\n\n', 1)
    assert shape(LOOP) == shape(renamed.replace(" + ", "+"))
    assert shape(LOOP) != shape(LOOP.replace("A[i, j]", "A[j, i]"))
    assert shape("def f(A, B): return A") != shape("def f(B, C): return A")
    assert shape("a = 1\nb = 2") != shape("b = 1\na = 2")


def groups(run):
    report = html.unescape((run.out / "report.html").read_text("utf-8"))
    sections = re.findall(r'card copies"><h3>The same (.*?)<(.*?)</section>', report, re.DOTALL)
    return {kind: re.findall(r">(\w+)</a>", body) for kind, body in sections}


@pytest.mark.slow
def test_only_strong_evidence_makes_a_group(tmp_path):
    rng, files = random.Random(1), {}
    for n in range(80):
        answers = {
            k: rng.choice(list(RIGHT_SOLUTIONS[k].values())) for k in rng.sample(ITEMS[:5], 3)
        }
        mistakes = [mistake.id for mistake in rng.sample(LAB.mistakes, 2)]
        files[f"s{n}.ipynb"] = invented(rng.choice(["de", "en"]), mistakes, **answers)
    remark = "# no idea why this works, but the self-check is happy with it\n"
    scratch = "lengths = [3, 14, 15, 92]\nfor n in lengths:\n"
    scratch += "    print(n, 'Tage:', forward(pi, A, B, [1] * n)[-1].sum())"
    files |= {
        "ada.ipynb": with_cells(remark + "x = 1"),
        "bob.ipynb": with_cells(remark + "y = 2"),
        "cy.ipynb": with_cells(scratch),
        "dee.ipynb": with_cells(scratch, "z = 3"),
        "eve.ipynb": answering(backward_step=LOOP),
        "fay.ipynb": answering(backward_step=LOOP.replace("total", "s")),
        "gus.ipynb": RIGHT,
        "hal.ipynb": RIGHT,
        "teacher.ipynb": LAB.solved("en").read_bytes(),
    }
    run = grade_files(tmp_path, files)
    assert groups(run) == {
        "own comments": ["ada", "bob"],
        "scratch cells": ["cy", "dee"],
        "rare wrong code": ["eve", "fay"],
    }
    assert [k for k, row in run.rows.items() if row["status"] != "ok"] == ["teacher"]
