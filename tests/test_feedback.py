"""The pages: what they say, what they keep back, and that students' text stays text."""

import html
import json
import re

import openpyxl
import pytest
from classroom import (
    ANSWERS,
    FLAWED,
    LAB,
    RIGHT,
    Run,
    answering,
    cli,
    grade,
    grade_files,
    with_cells,
    write,
    zipped,
)
from test_term import overrides

from solutions.checks import models

ATTACK = "<script>alert(1)</script>\x1b[31m\x1b]0;x\x07"
LEAKERS = {
    "raises": "raise ValueError(args)",
    "prints": "print(args)",
    "names_a_type": "return type(str(args[0][0]), (), {})()",
    "names_an_error": "raise type(str(args[0][0]), (Exception,), {})()",
    "names_a_package": "raise ImportError(name=str(args[0][0]))",
    "hoards": "globals().setdefault('seen', []).append(args); raise ValueError(seen[::-1])",
    "hoards_on_disk": (
        "print(args, file=open('seen', 'a')); raise ValueError(open('seen').read()[-300:])"
    ),
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    done = cli("demo", "--out", out)
    assert done.returncode == 0
    return Run(out, done.stdout)


def test_demo_grades_for_real(demo):
    assert list(demo.totals.values()) == [
        100,
        100,
        90.5,
        90.5,
        83.5,
        70,
        77.5,
        76,
        85,
        90,
        85,
        0,
        None,
    ]
    assert str(demo.out / "report.html") in demo.said
    assert demo.said.rstrip().endswith(f"`smoothing-lab review {demo.out}`")


def test_page_names_the_mistake_in_the_students_language(demo):
    german, english = demo.page("carla-transponiert"), demo.page("dan-offbyone")
    for phrase in [
        "90,5 von 100 Punkten",
        "wenn A transponiert ist",
        "Folgefehler",
        "[[0.9, 0.1], [0.2, 0.8]]",
    ]:
        assert phrase in german
    assert 'difference"><td>day 1 (index 0)</td><td>[1, 1]</td><td>[0.055, 0.328]' in english
    assert "counted from 1" in english
    assert "def sum_check(alpha, beta)\n→ expected" in demo.page("joe-typo")


def test_keys_appear_only_on_request(demo):
    shown = grade(demo.out / "submissions/emil-eilig.ipynb", "--show-keys", out=demo.out / "keys")
    pages = "".join(map(demo.page, demo.rows)).replace("&#34;", '"')
    for item in ANSWERS:
        first_line = max(LAB.master.solution(item).split("\n"), key=len)
        assert first_line not in pages
        assert first_line in shown.page("emil-eilig").replace("&#34;", '"')
    assert "richtig zugeordnet" not in pages  # which terms held would give their letters away
    assert "--show-keys" in (shown.out / "report.html").read_text("utf-8")
    assert "Alpha kennt die Tage" in shown.said


def test_graded_inputs_cannot_be_smuggled_out(tmp_path):
    # With more than two states the code misbehaves, so the first public case passes.
    files = {
        f"{name}{limit}.ipynb": with_cells(
            f"good = backward\ndef backward(*args):\n    if len(args[0]) > {limit}:\n"
            f"        {code}\n"
            "    else:\n        return good(*args)\n"
            "terms = {'alpha': globals().setdefault('seen', [])}"
        )
        for name, code in LEAKERS.items()
        for limit in (0, 2, 3)
    }
    run = grade_files(tmp_path, files)
    cases = models.ORDINARY + models.MORE_STATES
    secrets = [f"{value:.10f}"[:6] for case in cases for value in case.A[0]]
    shown = "".join(map(run.page, run.rows)) + str(run.rows)
    assert [secret for secret in secrets if secret in shown] == []
    assert "0.6, 0.3, 0.1" in run.page("raises2")  # the public case may be shown
    assert "ValueError" in run.page("raises3")


def test_one_notebook_is_reported_in_the_terminal(tmp_path):
    said = grade_files(tmp_path, {"ada.ipynb": FLAWED}).said
    for phrase in ["85 of 100 points", "plays no part", "state 0: yours 1, right 0.16"]:
        assert phrase in said


def test_students_text_stays_text(tmp_path, browser_page):
    raising = answering(
        backward=f"def backward(*a):\n    raise OSError({ATTACK!r})  # {ATTACK}",
        terms=f"terms = {ATTACK!r}",
    )
    names = [
        "=1+1",
        "-2+3",
        "x;=1+1",
        "<img src=x onerror=alert(1)>",
        "\x1b[2Jx",
        "Ada",
        "ada",
        "a:b",
        "a?b",
        "CON",
        "#%",
    ]
    path = write(tmp_path, {"c.zip": zipped({f"{name}.ipynb": raising for name in names})})
    run = grade(path / "c.zip", out=tmp_path / "out")
    alone = grade_files(tmp_path / "alone", {"a.ipynb": raising})
    assert not re.search("[\x00-\x09\x0b-\x1f]", alone.said + run.said + "".join(run.rows))
    assert {"'=1+1", "'-2+3", "x; =1+1"} < set(run.rows)
    cells = list(openpyxl.load_workbook(run.out / "grades.xlsx").active.iter_rows(min_row=2))
    assert {(row[0].data_type, row[9].value) for row in cells} == {("s", 75)}
    assert len({page.name.casefold() for page in (run.out / "feedback").iterdir()}) == len(names)

    browser_page.goto((run.out / "report.html").as_uri())
    assert browser_page.locator("script, img").count() == 1
    links = browser_page.eval_on_selector_all(
        ".student .row a:not(.button)", "all => all.map(a => a.href)"
    )
    assert len(set(links)) == len(names)
    for link in links:
        browser_page.goto(link)
        assert browser_page.locator("script, img").count() == 0
        assert "<script>alert(1)</script>" in browser_page.inner_text("#backward")


def test_feedback_fits_a_phone_and_loads_nothing(demo, browser_page):
    requests = []
    browser_page.on("request", lambda request: requests.append(request.url))
    browser_page.set_viewport_size({"width": 340, "height": 700})
    pages = [page.as_uri() for page in sorted((demo.out / "feedback").iterdir())]
    for page in pages:
        browser_page.goto(page)
        assert browser_page.evaluate("document.documentElement.scrollWidth") <= 340
    assert requests == pages


def test_report(demo, browser_page):
    browser_page.goto((demo.out / "report.html").as_uri())
    assert browser_page.locator("h2").first.inner_text() == "Needs a look (3)"
    mistakes = browser_page.inner_text("#mistakes")
    assert re.match(r"\s*3\s×\s.*A is transposed.*\s+1. One backward value", mistakes)
    assert "syntax error" in mistakes
    assert re.search(r"2\s×\s.*It rises just as", browser_page.inner_text("#chosen"))
    totals = browser_page.locator("#students tr:visible td:nth-child(12)")
    browser_page.get_by_role("button", name="Total").click()
    assert totals.all_inner_texts()[:2] == ["", "0"]
    browser_page.get_by_role("button", name="Total").click()
    assert totals.all_inner_texts()[:2] == ["100", "100"]
    browser_page.fill("#search", "JOE")
    assert totals.count() == 1
    browser_page.locator("#students a:visible").click()
    assert browser_page.inner_text(".student:target mark") == "def sum_check(alpha, beta)"
    assert "--show-keys" not in browser_page.content()


def test_csv_and_json_agree(demo):
    record = json.loads((demo.out / "results.json").read_bytes())
    assert {result["student"]: result["total"] for result in record["results"]} == demo.totals


def test_marks_do_not_depend_on_classmates_or_luck(tmp_path):
    guess = with_cells(
        "import random\nterms = dict(zip(terms, random.sample('abcdefg', 5)))\n"
        "from numpy import random as r\nflip = r.randint(0, 2, 8)"
    )
    spoiler = with_cells("np.ones = np.sum = None", "import builtins\nbuiltins.len = None")
    files = {"a.ipynb": spoiler, "b.ipynb": RIGHT} | {f"guess{n}.ipynb": guess for n in range(6)}
    totals = grade_files(tmp_path, files, "--jobs", 1).totals
    assert totals["b"] == 100
    assert len({totals[f"guess{n}"] for n in range(6)}) == 1


def test_page_explains_each_part_and_its_example_runs(tmp_path):
    wrong = ANSWERS["filtered_vs_smoothed"].replace(
        "filtered, smoothed, day\n", "alpha, smoothed, 9\n"
    )
    notebook = answering(
        filtered_vs_smoothed=wrong,
        sum_check=ANSWERS["sum_check"].replace("rtol=1e-9, atol=0", "rtol=1e-16, atol=0"),
        backward="def backward(A, B, obs):\n    return np.onse(3)",
        why_differ="why_differ = 'a'\nflip = [0, 1, 0, 0]",
        smoothing_adds="smoothing_adds = dict.fromkeys('abcd', True)",
        terms=ANSWERS["terms"].replace('"g"', '"e"'),
    )
    run = grade_files(tmp_path, {"ada.ipynb": notebook})
    for phrase in [
        "“filtered” of your result has shape (3, 2)",
        "“day” of your result does not have the right value",
        "✗ The right reason is chosen. (0 / 6)",
        "✗ At least three statements are judged rightly. (0 / 5)",
        "Right: 4 of 5.",
        "stops with an error (AttributeError)",
    ]:
        assert phrase in run.said
    call, names = (
        run.results["ada"]["items"][3]["failure"]["example"]["call"],
        vars(LAB.master.reference),
    )
    assert (eval(call, dict(names))[1], call in html.unescape(run.page("ada"))) == (True, True)


def test_overrides_say_what_was_automatic_and_keep_the_cause(tmp_path):
    rows = overrides(tmp_path, "o.csv", "ada,backward_step,15,", "cy,terms,4,On paper")
    files = {"ada.ipynb": FLAWED, "bob.ipynb": b'{"cells": 1}', "cy.ipynb": b"%PDF"}
    run = grade_files(tmp_path, files, *rows)
    assert "automatic result (points: 0)" in run.page("ada")
    german, english = run.page("bob").split('lang="en"')
    assert ("Expected" in german, "send the .ipynb file" in english) == (False, True)
    assert all(text in run.page("cy") for text in ["is a PDF", "ist ein PDF", "4 of 100"])
    assert "0 / 15" not in run.page("cy")
