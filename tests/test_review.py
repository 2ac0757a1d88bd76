"""The review page, as a tutor uses it."""

import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
from classroom import (
    BLANK,
    COMMAND,
    FLAWED,
    LAB,
    RIGHT,
    Run,
    answering,
    grade,
    rubric_with,
    snapshot,
    write,
)
from test_term import RULES, moodle, overrides, uploaded

from grader.review.app import create_app
from grader.review.live import LiveRecord

pytestmark = pytest.mark.slow
NEEDS_A_PACKAGE = (
    "def backward(A, B, obs):  # <img src=x>\n    import stormkit as storm\n    return 1"
)
WORK = {
    "7101": answering(backward=NEEDS_A_PACKAGE, terms="terms = {'alpha': 'g'}"),
    "7102": BLANK,
    "7103": FLAWED,
    "7104": answering(backward_step="def backward_step(A, B, b, o):\n    return A @ b"),
    "7109": b"%PDF",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    return grade(*moodle(folder, "class", WORK), out=folder / "out").out


@pytest.fixture
def run(graded, tmp_path):
    return Run(shutil.copytree(graded, tmp_path / "out"), "")


@contextmanager
def serving(folder, stop=signal.SIGTERM):
    command = [*COMMAND, "review", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0]
        finally:
            server.send_signal(stop)
            server.communicate()


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_from_a_full_queue_to_an_empty_one_by_keyboard(run, browser_page):
    page, requests = browser_page, []
    page.on("request", lambda request: requests.append(request.url))
    with serving(run.out, signal.SIGKILL) as address:
        page.goto(f"{address}&tutor=Tina")
        assert page.inner_text("#count") == "3"
        press(page, "n")
        assert "stormkit" in page.inner_text("#reasons")
        assert page.inner_text("#backward mark").strip() == "import stormkit as storm"
        assert page.locator("img").count() == 0
        assert "77 of 100" in page.frame_locator("iframe").locator("body").inner_text()
        page.keyboard.press("2")
        page.keyboard.type("7,5")
        page.keyboard.press("Tab")
        page.keyboard.type("Right <idea>")
        press(page, "Enter")
        assert (page.inner_text("#count"), "Bob Ex" in page.inner_text("h1")) == ("2", True)
        press(page, "a")
        press(page, "u")
        assert (page.inner_text("#count"), "Bob Ex" in page.inner_text("h1")) == ("2", True)
        press(page, "a")
    with serving(run.out) as address:
        assert (run.totals["7101"], run.rows["7102"]["status"]) == (84.5, "ok")
        page.goto(address)
        press(page, "n")
        press(page, "a")
        assert page.inner_text("#count") == "0"
        with page.expect_navigation():
            page.get_by_role("link", name="Items").click()
        assert page.locator(".group h3").first.inner_text() == "2 students"
        page.keyboard.press("1")
        page.keyboard.type("9")
        press(page, "Enter")
        page.get_by_role("link", name="Files").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="moodle_worksheet.csv").click()
        assert "7104,94" in download.value.path().read_text("utf-8")
        with page.expect_navigation():
            page.get_by_role("link", name="Students").click()
        page.fill("#search", "cy ex")
        with page.expect_navigation():
            page.locator("#students a:visible").click()
        page.keyboard.press("d")
        page.keyboard.press("Tab")
        page.keyboard.type("10%")
        press(page, "Enter")
    assert uploaded(run) == {"7101": 84.5, "7102": 0, "7103": 84.6, "7104": 94}
    assert [row["status"] for row in run.rows.values()] == ["ok"] * 4 + ["unreadable"]
    assert "Right &lt;idea&gt;" in run.page("7101")
    assert ",Tina," in (run.out / "decisions.csv").read_text("utf-8")
    assert {url.split(":")[1] for url in requests} == {"//127.0.0.1"}


class Tutor:
    """Uses the page without a browser."""

    def __init__(self, folder, cleanup):
        self.live = LiveRecord(folder, cleanup)
        self.client = create_app(self.live, "secret").test_client()

    def get(self, path, **query):
        return self.client.get(path, query_string={"token": "secret", **query})

    def form(self, student, item, points="", comment=""):
        seen = re.search(r'name="seen" value="(\w+)"', self.get("/student", id=student).text)[1]
        return {"token": "secret", "seen": seen, "item": item, "points": points, "comment": comment}

    def post(self, student, form, **options):
        return self.client.post(f"/student?id={student}", data=form, **options)

    def decide(self, student, *fields):
        return self.post(student, self.form(student, *fields))


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


def test_strangers_and_forged_posts_are_refused(run, cleanup):
    tutor = Tutor(run.out, cleanup)
    form, before = tutor.form("7103", "terms", "1"), snapshot(run.out)
    answers = [
        tutor.client.get("/"),
        tutor.get("/download", name="grades.csv", token="wröng"),
        tutor.client.get("/?token=secret", headers={"Host": "rebound.invalid"}),
        tutor.post("7103&token=secret", form | {"token": ""}),
        tutor.post("7103", form, headers={"Origin": "http://localhost:1"}),
        tutor.post("7103", form, headers={"Origin": "null"}),
    ]
    assert [answer.status_code for answer in answers] == [403, 403, 400, 403, 403, 403]
    assert snapshot(run.out) == before
    assert tutor.get("/download", name="../class.csv").status_code == 404
    assert tutor.post("7103", form).status_code == 303


def test_stale_tab_and_another_run_overwrite_nothing(run, cleanup, tmp_path):
    tutor = Tutor(run.out, cleanup)
    first, second = tutor.form("7103", "terms", "1"), tutor.form("7103", "terms", "2", "my words")
    other, replaced = tutor.form("7102", "terms", "3"), tutor.form("7104", "backward_step", "5")
    tutor.post("7103", first)
    answer = tutor.post("7103", second)
    assert (answer.status_code, "my words" in answer.text) == (409, True)
    newer = moodle(tmp_path, "newer", WORK | {"7104": RIGHT})
    grade(*newer, *overrides(tmp_path, "o.csv", "7101,bonus,1,"), out=run.out)
    assert tutor.post("7104", replaced).status_code == 409
    assert tutor.post("7102", other).status_code == 303
    tutor.live.publish()
    assert run.totals == {"7101": 78, "7102": 3, "7103": 76, "7104": 100, "7109": None}


def test_every_screen_and_kind_of_decision(run, cleanup):
    tutor = Tutor(run.out, cleanup)
    assert "out of range" in tutor.decide("7103", "terms", "11").text
    for student, *fields in [
        ("7101", "not_in_course"),
        ("7102", "same_as", "Cy Ex"),
        ("7103", "bonus", "2", "Fine plot"),
        ("7103", "excused"),
        ("7104", "hand_in", "1"),
        ("7104", "deduction", "5"),
        ("7104", "deduction", "withdraw"),
        ("7109", "terms", "4", "On paper"),
    ]:
        assert tutor.decide(student, *fields).status_code == 303
    screens = [tutor.get(path) for path in ["/", "/students", "/class", "/copies", "/files"]]
    screens += [tutor.get("/student", id=key) for key in WORK]
    screens += [tutor.get("/hand-in", id=key, number=1) for key in WORK]
    screens += [tutor.get("/item", id=item.id) for item in LAB.items]
    assert {screen.status_code for screen in screens} == {200}
    assert run.totals == {"7102": 87, "7103": 87, "7104": 85, "7109": 4}
    assert '<option value="On paper" data-points="4"' in tutor.get("/student", id="7104").text


def test_withdrawn_points_settle_nothing(run, cleanup):
    tutor, statuses = Tutor(run.out, cleanup), []
    for points in ["15", "withdraw"]:
        tutor.decide("7101", "backward", points)
        statuses.append(tutor.live.current().grades.of("7101").result.status)
    assert statuses == ["ok", "review"]


def test_mailed_files_find_their_students(tmp_path, cleanup):
    rubric = rubric_with(tmp_path, ("limits:", RULES))
    first = moodle(tmp_path, "d", {"7101": FLAWED, "7102": b"%PDF"})
    out = grade(*first, "--rubric", rubric, out=tmp_path / "out").out
    mail = write(
        tmp_path / "mail", {"ex_bob.ipynb": RIGHT, "Cy Ex.ipynb": FLAWED, "x.ipynb": RIGHT}
    )
    run = grade(mail, out=out)
    assert uploaded(run) == {"7101": 85, "7102": 100, "7103": 85}
    assert "still to be reviewed: 7102 (Bob Ex), 7103 (Cy Ex).\n" in run.said
    tutor = Tutor(out, cleanup)
    assert "would be lost" in tutor.decide("x", "same_as", "Dee Ex").text
    action = tutor.decide("x", "belongs_to", "Dee Ex").location.partition("saved=")[2][:16]
    undo = {"token": "secret", "action": action}
    assert tutor.client.post("/undo", data=undo, follow_redirects=True).status_code == 200
    tutor.decide("x", "belongs_to", "Dee Ex")
    tutor.decide("7104", "deduction", "20%")
    assert "queue</a> is not empty" in tutor.get("/files").text
    assert (uploaded(run)["7104"], run.rows["7104"]["status"], "x" in run.rows) == (80, "ok", False)
    again = grade(write(mail, {"x.ipynb": FLAWED}) / "x.ipynb", out=out)
    assert "whose is the last" in again.rows["7104"]["note"]


def test_shares_cover_the_class_once(run, cleanup):
    tutor = Tutor(run.out, cleanup)
    shares = [tutor.get("/students", share=f"{n}/3").text for n in (1, 2, 3)]
    assert sorted(re.findall(r">(71\d\d)</a>", "".join(shares))) == list(WORK)


def test_copies_of_the_folder_are_merged(run, cleanup, tmp_path):
    Tutor(run.out, cleanup).decide("7103", "terms", "1", "Before the copies were made")
    exports = []
    for name, decisions in {
        "a": [("7103", "terms", "2"), ("7104", "backward_step", "5")],
        "b": [("7101", "backward", "7.5", "=so so"), ("7102", "checked")],
    }.items():
        tutor = Tutor(shutil.copytree(run.out, tmp_path / name), cleanup)
        for decision in decisions:
            tutor.decide(*decision)
        (tmp_path / f"{name}.csv").write_bytes(tutor.get("/export").data)
        exports += ["--overrides", tmp_path / f"{name}.csv"]
    grade(*moodle(tmp_path, "newer", WORK | {"7104": RIGHT}), out=run.out)
    for _ in range(2):
        grade(*exports, out=run.out)
        assert list(run.totals.values()) == [84.5, 0, 77, 100, None]
        assert [row["status"] for row in run.rows.values()][:4] == ["ok", "ok", "ok", "review"]
