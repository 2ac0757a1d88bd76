import pytest
from classroom import FLAWED, LAB, RIGHT, grade_files, rubric_with
from hypothesis import given
from hypothesis import strategies as st

from grader.common.errors import Refusal
from grader.common.words import Text
from grader.definition.lab import Lab
from grader.definition.rubric import RubricItem


def test_shipped_points():
    assert [item.points for item in LAB.rubric.items] == [15, 15, 15, 10, 10, 10, 10, 15]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("zeros: 1.5", "nulls: 1.5", "item backward_step: unknown check 'nulls'"),
        (", one_day: 1", "", "item backward: the check one_day is left out"),
        ("id: terms", "id: words", "unknown item 'words'"),
        ("limits:", "course: {editions: [a/b]}\nlimits:", "write 'a/b' with letters"),
        ("near_miss: 0.5", "near_miss: 50", "near_miss"),
        ("id: terms", "id: backward", "the item backward stands twice"),
        ("points: 10", "points: -1", r"item sum_check: .*>= 0.*\[3\].points"),
        ("points: 15", "points: 7,5", r"item backward_step: .*write numbers like 7\.5"),
        ("points: 15", "points: .nan", "item backward_step: "),
        ("points: 15", "points: .inf", "item backward_step: "),
        ("points: 15", "points: true", "item backward_step: .*bool"),
        ("points: 15", "pionts: 15", "unknown field `pionts`"),
        ("points: 15", "points: 15\n    points: 5", r"(?s)duplicate key.*line \d+"),
        ("flip: 9", "flip: many", "item why_differ, check flip: "),
        ("reason: 6, flip: 9", "reason: 0, flip: 0", "item why_differ: all weights are 0"),
        ("cpu_seconds: 2", "cpu_seconds: 0", "limits.cpu_seconds"),
        ("#  title:", "  title:", "belongs below a line `course:`"),
        ("  - id: terms", "\t- id: terms", r"line \d+"),
    ],
)
def test_bad_rubric_is_refused_with_place_and_reason(tmp_path, old, new, message):
    with pytest.raises(Refusal, match=message):
        Lab.load(None, rubric_with(tmp_path, (old, new)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_rubric_as_windows_saves_it(tmp_path, encoding):
    path = rubric_with(tmp_path)
    path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert Lab.load(None, path).rubric == LAB.rubric


def test_course_is_switched_on_line_by_line(tmp_path):
    assert Lab.load(None, rubric_with(tmp_path, ("#course:", "course:"))).rubric == LAB.rubric
    path = rubric_with(tmp_path, ("#course:", "course:"), *[("\n#  ", "\n  ")] * 6)
    course = Lab.load(None, path).rubric.course
    assert (course.grade(80), course.pass_mark, course.editions) == ("2,0", 50, ["2027-summer"])


@given(st.integers(1, 400), st.lists(st.tuples(st.integers(1, 999), st.booleans()), min_size=1))
def test_half_points_and_never_up_to_full_marks(quarters, checks):
    weights = {str(n): weight for n, (weight, _) in enumerate(checks)}
    held = [str(n) for n, (_, holds) in enumerate(checks) if holds]
    item = RubricItem("x", quarters / 4, Text("", ""), weights)
    score, exact = (
        item.score(held),
        item.points * sum(map(weights.get, held)) / sum(weights.values()),
    )
    assert (score == item.points) == (len(held) == len(checks))
    assert score == item.points or score % 0.5 == 0
    assert exact - 0.5 <= score <= exact + 0.25 + 1e-6


def test_regrading_with_another_rubric_says_whose_total_changed(tmp_path):
    files = {"ada.ipynb": RIGHT, "bob.ipynb": FLAWED}
    assert grade_files(tmp_path, files).totals == {"ada": 100, "bob": 85}
    run = grade_files(
        tmp_path, files, "--rubric", rubric_with(tmp_path, ("points: 15", "points: 5"))
    )
    assert run.totals == {"ada": 90, "bob": 85}
    assert "ada: 100 -> 90" in run.said
    assert "bob:" not in run.said
