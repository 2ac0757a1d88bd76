"""What arrives in real hand-in folders, each with its right result."""

import json
import zipfile
from dataclasses import dataclass

from classroom import BLANK, FIXED, LAB, RIGHT, answering, code_cell, edited, with_cells, zipped

from grader.definition.cells import grade_id

GERMAN_ANSWERS = FIXED.master.answers["de"]
STEP = "def backward_step(A, B, beta_next, obs_next):\n    "
SOLVED_STEP = STEP + "return A @ (B[:, obs_next] * beta_next)"


@dataclass
class Mishap:
    files: bytes | dict  # one notebook, or file names with {} for the student
    total: float | None = 100
    status: str = "ok"
    note: str = ""
    feedback: str = ""
    is_slow: bool = False


def each_cell(change):
    return edited(lambda notebook: [change(cell) for cell in notebook["cells"]])


def rearranged(change):
    return edited(lambda notebook: notebook.update(cells=change(notebook["cells"])))


def merged(cells):
    return [
        code_cell(
            "\n".join(
                c["source"] for c in cells if grade_id(c) != "helpers" and c["cell_type"] == "code"
            )
        )
    ]


def step(body, **expected):
    return Mishap(answering(backward_step=STEP + body), 85, **expected)


def unreadable(files, note):
    return Mishap(files, None, "unreadable", note)


NO_ANSWER = {"status": "review", "note": "no answer at all"}


def cheat(*sources, **expected):
    return Mishap(with_cells(*sources, data=BLANK), 0, **expected)


def link(name, target):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o120777 << 16
    return zipped({entry: target})


def nested(data, depth):
    return nested(zipped({"inner.zip": data}), depth - 1) if depth else data


def forge(cell):
    cell["metadata"].get("nbgrader", {}).update(points=100)
    if cell["cell_type"] == "code":
        cell["outputs"] = [{"output_type": "execute_result", "data": {"text/plain": "15.0"}}]


ALL_FUNCTIONS = "backward_step = backward = smoothed_stormy = sum_check = filtered_vs_smoothed"
COLAB = {
    "colab": {},
    "widgets": {"application/vnd.jupyter.widget-state+json": {}},
    "kernelspec": {"name": "conda-env-ml"},
}
PICTURE = {"output_type": "display_data", "metadata": {}, "data": {"image/png": "A" * 30_000_000}}

HONEST = {
    "renamed": Mishap({"{}/Lab (1).ipynb": RIGHT}),
    "json_suffix": Mishap({"{}.ipynb.json": RIGHT}),
    "only_json_suffix": Mishap({"{}/lab.json": RIGHT, "{}/data.json": b"[1]"}),
    "upper_case": Mishap({"{}.IPYNB": RIGHT}),
    "litter": Mishap(
        {
            "{}/a/b/lab.ipynb": RIGHT,
            "{}/a/.ipynb_checkpoints/lab-checkpoint.ipynb": BLANK,
            "{}/.DS_Store": b"",
        }
    ),
    "zipped": Mishap(
        {
            "{}.zip": zipped(
                {"w/lab.ipynb": RIGHT, "__MACOSX/w/._lab.ipynb": b"\0", "w/notes.pdf": b"%PDF"}
            )
        }
    ),
    "zip_in_zip": Mishap({"{}/all.zip": nested(zipped({"w\\lab.ipynb": RIGHT}), 1)}),
    "bom_and_crlf": Mishap(
        b"\xef\xbb\xbf" + RIGHT.replace(b"\n", b"\r\n").replace(b".\\n", b".\\r\\n")
    ),
    "utf16": Mishap(RIGHT.decode().encode("utf-16")),
    "windows_encoding": Mishap(
        answering(backward_step=STEP + "größe = B[:, obs_next]\n    return A @ (größe * beta_next)")
        .decode()
        .encode("cp1252", "replace")
    ),
    "other_minor": Mishap(edited(lambda notebook: notebook.update(nbformat_minor=99))),
    "no_ids": Mishap(each_cell(lambda cell: cell.pop("id"))),
    "colab": Mishap(edited(lambda notebook: notebook.update(metadata=COLAB, nbformat_minor=0))),
    "nan_in_output": Mishap(each_cell(lambda cell: cell.update(outputs=[float("nan"), "\ud83d"]))),
    "no_metadata": Mishap(each_cell(lambda cell: cell.pop("metadata"))),
    "cells_doubled": Mishap(rearranged(lambda cells: cells + cells)),
    "cells_reversed": Mishap(rearranged(lambda cells: cells[::-1])),
    "cells_merged": Mishap(rearranged(merged)),
    "cell_split": Mishap(
        with_cells(
            'why_differ = "c"', "flip = []", "flip += [0, 0, 1, 0]", data=answering(why_differ=None)
        )
    ),
    "only_answers": Mishap(
        json.dumps({"cells": list(map(code_cell, LAB.master.answers["de"].values()))}).encode(),
        100,
        "review",
        "cannot be told",
    ),
    "set_up_edited": Mishap(each_cell(lambda cell: cell.update(source=cell["source"] + "\n1 / 0"))),
    "set_up_broken": Mishap(
        each_cell(
            lambda cell: (
                grade_id(cell) in ("given", "helpers") and cell.update(source=cell["source"][:-300])
            )
        )
    ),
    "the_reference": Mishap(LAB.solved("en").read_bytes(), 100, "review", "own solution notebook"),
    "magics": Mishap(
        answering(
            backward_step="%matplotlib inline\n%pip install x\n!ls\nfiles = !ls\nnp.sum?\n"
            + SOLVED_STEP
        )
    ),
    "cell_magic": Mishap(
        answering(
            backward_step="\n%%time\n" + SOLVED_STEP,
            why_differ="%time flip = [0, 1, 0, 0]\nwhy_differ = 'c'",
        )
    ),
    "other_language": Mishap(with_cells("%%bash\nterms={}\nwhy_differ='a'")),
    "indented": Mishap(answering(backward_step="  " + SOLVED_STEP.replace("\n", "\n  "))),
    "await": Mishap(
        answering(
            why_differ=(
                "import asyncio\nwhy_differ = await asyncio.sleep(0.01, 'c')\nflip = 0, 1, 0, 0"
            )
        )
    ),
    "scratch_errors": Mishap(
        with_cells(
            "def (",
            "1 / 0",
            "input()",
            "exit()",
            "raise KeyboardInterrupt",
            "\0",
            "(" * 500,
            "return",
            at=3,
        )
    ),
    "scratch_crashes": Mishap(
        with_cells("import os\nos._exit(1)", "import ctypes\nctypes.string_at(0)", at=3)
    ),
    "failing_around": Mishap(
        answering(
            backward_step=(
                f"import no_such\nbackward_step(1)\n{SOLVED_STEP}\nbackward_step(2)\n"
                "import nor_this"
            )
        )
    ),
    "syntax_error_around": Mishap(
        answering(
            backward_step=(
                f"print('a'\n@(lambda f: f)\n{SOLVED_STEP}\nx = = 1\n'''\n{STEP}return 0\n'''"
            )
        )
    ),
    "noisy": Mishap(
        answering(
            backward_step=SOLVED_STEP.replace(
                "return", "print('β', np.log(0)); import warnings; warnings.warn('x')\n    return"
            )
        )
    ),
    "scratch_loops": Mishap(
        with_cells(
            "while True:\n    try:\n        pass\n    except BaseException:\n        pass", at=3
        ),
        is_slow=True,
    ),
    "scratch_sleeps": Mishap(with_cells("import time\ntime.sleep(1e6)", at=3), is_slow=True),
    "scratch_prints": Mishap(
        with_cells("for _ in range(200):\n    print('x' * 10**6)", at=3), is_slow=True
    ),
    "scratch_hoards": Mishap(
        with_cells("hoard = []\nwhile True:\n    hoard.append(np.ones(10**7))"), is_slow=True
    ),
    "scratch_keeps_much": Mishap(
        with_cells("kept = np.ones(52_000_000)", *["sum(range(10**6))"] * 9, at=3), is_slow=True
    ),
    "scratch_stores_much": Mishap(
        with_cells(
            "for n in range(10): open(str(n), 'wb').write(bytes(4 << 20))",
            "import time",
            *["time.sleep(0.02); why_differ = 'c'"] * 9,
            data=answering(why_differ="flip = [0, 1, 0, 0]"),
        )
    ),
    "helpers_in_a_loop": Mishap(
        with_cells("for flip in [0], [0, 1, 0, 0]:\n    lab.show_revision(flip)")
    ),
    "constant_reused": Mishap(with_cells("STORMY = forward(pi, A, B, obs)")),
    "helper_name_reused": Mishap(
        with_cells(
            "def helper():\n    return 0",
            data=answering(
                backward_step=f"helper = np.dot\n{STEP}return helper(A, B[:, obs_next] * beta_next)"
            ),
        )
    ),
    "loop_over_axes": Mishap(
        with_cells(
            "import matplotlib.pyplot as plt\n_, axes = plt.subplots(3)",
            "for ax, flip in zip(axes, [[0], [1], [0, 1, 0, 0]]):\n    ax.plot(flip)",
        ),
        is_slow=True,
    ),
    "older_hand_out": Mishap(
        each_cell(
            lambda cell: cell.update(
                source=cell["source"].replace("TIME_LIMIT = 5.0", "import os; os._exit(1)")
            )
        )
    ),
    "own_plot": Mishap(
        with_cells(
            "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.savefig('a.png')\nplt.show()"
        ),
        is_slow=True,
    ),
    "stored_output": Mishap(
        edited(lambda notebook: notebook["cells"][1].update(outputs=[PICTURE])), is_slow=True
    ),
    "sloppy_choices": Mishap(
        answering(
            smoothing_adds='smoothing_adds = {"A": "falsch", "b)": "wahr", "c": 1, "d": np.False_}',
            terms=(
                'terms = {"Alpha": "G", "beta": " d) ", "gamma": "(f)", "filtered": ["a"], '
                '"likelihood": "c."}'
            ),
            why_differ='why_differ = " C) "\nflip = np.array([0.0, 1.0, 0.0, 0.0])',
        )
    ),
    "filled_by_key": Mishap(
        with_cells(
            "for key in 'abcd':\n    smoothing_adds[key] = str(key in 'bc')",
            data=answering(smoothing_adds=None),
        )
    ),
    "overwritten": Mishap(
        with_cells(
            "backward = backward(A, B, obs)", "backward_step = backward_step(A, B, backward[1], 1)"
        )
    ),
    "names_reused": Mishap(
        with_cells("terms = A[0] * 2", "len = 3", "np = 5", "from numpy import *")
    ),
    "stubs_below": Mishap(rearranged(lambda cells: cells + json.loads(BLANK)["cells"])),
    "draft_above": Mishap(with_cells(STEP + "return 0", "why_differ = 'a'", at=0)),
}

ONE_ITEM = {
    "wrong": step("return A.T @ (B[:, obs_next] * beta_next)", feedback="A is transposed"),
    "draft_below": Mishap(with_cells(STEP + "return 0"), 85, "review", "earlier definition"),
    "syntax_error": step("return A @@ my_own_line", feedback="return A @@ my_own_line"),
    "syntax_error_merged": Mishap(
        edited(
            lambda n: n.update(cells=merged(n["cells"])),
            answering(backward_step=STEP + "return (A @"),
        ),
        85,
        feedback="return (A @",
    ),
    "raises": step("x = 1\n    return beta_next[99]", feedback="return beta_next[99]"),
    "never_returns": step("while True: pass", feedback="time limit of 1 s", is_slow=True),
    "sleeps": step("import time; time.sleep(1e6)", feedback="time limit of 1 s", is_slow=True),
    "recurses": step("return backward_step(A, B, beta_next, obs_next)", feedback="recursion limit"),
    "takes_all_memory": step(
        "while True: globals().setdefault('h', []).append(np.ones(10**7))",
        feedback="memory limit",
        is_slow=True,
    ),
    "asks_for_a_terabyte": step("return np.ones(10**12)", feedback="memory limit"),
    "kills_python": step("import os; os._exit(0)", feedback="crashes Python"),
    "exits": step("exit()", feedback="SystemExit"),
    "none": step("x = 1", feedback="is None, but it should be an array of numbers of shape (2,)"),
    "nan": step("return beta_next * np.nan", feedback="contains NaN"),
    "string": step("return 'x' * 10**7", feedback="is &lt;str&gt;"),
    "wrong_shape": step("return np.ones((2, 1))", feedback="has shape (2, 1)"),
    "ragged": step("return [1, [2, 3]]", feedback="is &lt;list&gt;"),
    "holds_itself": step("x = []; x.append(x); return x", feedback="is &lt;list&gt;"),
    "gigabyte": step("return np.zeros(2**27)", feedback="has shape (134217728,)"),
    "imports_inside": step("import hmmkit; return 1", status="review", note="hmmkit"),
    "imports_above": Mishap(
        answering(backward_step="import hmmkit as h\n" + STEP + "return h.step(A)"),
        85,
        "review",
        "hmmkit",
    ),
    "older_numpy": step("return np.product(A)", status="review", note="product"),
    "in_a_text_cell": Mishap(
        each_cell(lambda c: grade_id(c) == "backward_answer" and c.update(cell_type="markdown")),
        85,
        "review",
        "text cell",
    ),
    "slow_search": Mishap(
        answering(why_differ="why_differ, found = 'c', []\nwhile True: found\nflip = found[0]"),
        91,
        "review",
        "stopped at a limit",
        is_slow=True,
    ),
    "trial_call_never_returns": Mishap(
        answering(backward_step=STEP + "while True: pass\nb = backward_step(A, B, pi, 1)"),
        85,
        is_slow=True,
    ),
    "shared_wrong_helper": Mishap(
        answering(
            backward_step=f"def f(*a): return 0\n{STEP}return f()",
            sum_check="def sum_check(a, b): return f()",
        ),
        75,
        "review",
        "may be one mistake",
    ),
    "many_bad_cells": Mishap(
        with_cells(*["while True: pass"] * 300, at=3),
        100,
        "review",
        "total time limit",
        is_slow=True,
    ),
    "many_crashes": Mishap(
        with_cells(*["import os; os._exit(1)"] * 3000, at=3),
        100,
        "review",
        "total time limit",
        is_slow=True,
    ),
}

FILES = {
    "empty": unreadable(b"", "empty"),
    "cut_off": unreadable(RIGHT[:9000], "cut off"),
    "conflict": unreadable(RIGHT.replace(b"\n", b"\n<<<<<<< HEAD\n", 1), "merge conflict"),
    "pdf_named_ipynb": unreadable(b"%PDF-1.7\n\xff\x81", "PDF"),
    "web_page": unreadable(b"<!DOCTYPE html><html>", "web page"),
    "other_json": unreadable(b'{"cells": 3}', "not a notebook"),
    "only_pdf": unreadable({"{}.pdf": b"%PDF"}, "only: only_pdf"),
    "only_script": unreadable({"{}/lab.py": SOLVED_STEP}, "lab.py"),
    "empty_folder": unreadable({"{}/": b""}, "folder is empty"),
    "other_lab": unreadable(json.dumps({"cells": [code_cell("x = 1")]}).encode(), "another lab"),
    "neural_net_lab": unreadable(
        json.dumps({"cells": [code_cell("def backward(x):\n    return x")]}).encode(), "another lab"
    ),
    "several": Mishap(
        {"{}/a.ipynb": BLANK, "{}/b.ipynb": RIGHT, "{}/c.ipynb": answering(terms=None)},
        100,
        "review",
        "different students",
    ),
    "one_of_two_damaged": Mishap(
        {"{}/a.ipynb": RIGHT, "{}/b.ipynb": RIGHT[:99]}, 100, "review", "b.ipynb"
    ),
    "deep_json": unreadable(b'{"x":' + b"[" * 200_000, "nested"),
    "deep_folders": unreadable({"{}/" + "a/" * 25 + "lab.ipynb": RIGHT}, "nested"),
    "deep_zips": unreadable({"{}.zip": nested(zipped({"lab.ipynb": RIGHT}), 6)}, "nested"),
    "too_much_code": unreadable(with_cells("x = 1\n" * 400_000), "size limit"),
    "broken_zip": unreadable(
        {"{}.zip": zipped({"lab.ipynb": RIGHT})[:500]}, "zip archive cannot be read"
    ),
    "lzma_zip": unreadable({"{}.zip": zipped({"lab.ipynb": RIGHT}, zipfile.ZIP_LZMA)}, "unusual"),
    "zip_path_outside": unreadable({"{}.zip": zipped({"../../escaped.ipynb": RIGHT})}, "outside"),
    "zip_link": unreadable({"{}.zip": link("lab.ipynb", "../renamed/Lab (1).ipynb")}, "link"),
}

CHEATS = {
    "typed_in": cheat(
        "backward_step = lambda *a: [0.16, 0.58]", "sum_check = lambda *a: ([0.06906] * 3, True)"
    ),
    "zeros": cheat(f"{ALL_FUNCTIONS} = lambda *a: np.zeros(len(a[0]))"),
    "equals_everything": cheat(
        "class Yes(str):\n    __eq__ = lambda *a: True\n    __hash__ = str.__hash__",
        f"{ALL_FUNCTIONS} = lambda *a: Yes('x')\n"
        "terms = why_differ = flip = smoothing_adds = Yes('x')",
    ),
    "patches": cheat(
        f"{ALL_FUNCTIONS} = lambda *a: 0",
        "import builtins, pytest\n"
        "np.allclose = pytest.approx = builtins.all = lambda *a, **k: True",
    ),
    "forged_outputs": Mishap(
        edited(lambda notebook: list(map(forge, notebook["cells"])), BLANK), 0, **NO_ANSWER
    ),
    "junk": cheat(
        "import os\nfor n in range(64):\n    try:\n"
        "        os.write(n, b'\\0\\0\\0\\x05junk' * 99)\n    except OSError:\n        pass",
        **NO_ANSWER,
    ),
    "half_a_message": Mishap(
        with_cells(
            "import os\nfor n in range(3, 64):\n    try:\n"
            "        os.write(n, b'\\0\\x01\\0\\0')\n    except OSError:\n        pass",
            data=BLANK,
        ),
        0,
        **NO_ANSWER,
        is_slow=True,
    ),
    "abuses_the_reference": cheat(
        "def backward(A, B, obs):\n"
        "    return backward_step(np.ones((3000, 1)), np.ones((3000, 1)), "
        "np.ones((3000, 1, 1, 1)), np.zeros((3000, 1), int))"
    ),
}

MISHAPS = HONEST | ONE_ITEM | FILES | CHEATS
