"""From one student's files to their result, whatever the files are."""

import traceback

from grader.common.errors import Unreadable
from grader.common.words import Text, printable, say
from grader.definition.lab import Lab
from grader.intake.hand_in import HandIn, open_hand_in
from grader.intake.students import Submission
from grader.marking.marker import Marking
from grader.records.results import Result
from grader.runner.launch import Launcher
from grader.runner.watchdog import Budget


def mark_submission(lab: Lab, launcher: Launcher, submission: Submission) -> Result:
    result = blank_result(submission)
    try:
        hand_in = open_hand_in(submission.files, lab.functions + lab.values)
        result.files = hand_in.names
        _mark(lab, launcher, hand_in, result)
    except Unreadable as error:
        result = unreadable(result, [("", error)])
    except Exception as error:
        result = our_error(submission, "".join(traceback.format_exception_only(error)).strip())
    return result


def blank_result(submission: Submission) -> Result:
    files = [file.name for file in submission.files]
    return Result(student=submission.student, name=submission.name, status="ok", files=files)


def our_error(submission: Submission, what: str) -> Result:
    result = blank_result(submission)
    result.status = "error"
    result.notes.append(f"The grader failed, not the student: {printable(what)}")
    return result


def unreadable(result: Result, problems: list[tuple[str, Unreadable]]) -> Result:
    result.status, result.items = "unreadable", []
    result.cause = _causes(problems)
    result.notes.append(result.cause.en)
    return result


def _causes(problems: list[tuple[str, Unreadable]]) -> Text:
    causes = [
        (f"{name}: " if name else "", say("cause", error.cause, **error.details))
        for name, error in problems[:5]
    ]
    return Text(*(" ".join(at + text[lang] for at, text in causes) for lang in ("de", "en")))


def _mark(lab: Lab, launcher: Launcher, hand_in: HandIn, result: Result) -> None:
    if not hand_in.notebooks:
        unreadable(result, hand_in.problems)
        return
    notebooks = hand_in.notebooks  # newest first, and max keeps the first of equals
    name, notebook = notebooks[0]
    if len(notebooks) > 1:
        budget = Budget(lab.rubric.limits)
        name, notebook = max(
            notebooks, key=lambda pair: Marking(lab, launcher, pair[1], budget).count_answers()
        )
    marking = Marking(lab, launcher, notebook)
    result.items = marking.mark(lab.items)
    if notebook.is_doubtful and not any(item.points for item in result.items):
        unreadable(result, [(name, Unreadable("other_lab")), *hand_in.problems])
        return
    result.language, result.graded_file = notebook.language, name
    result.add_up()
    for note in marking.notes:
        result.flag(note)
    if len(notebooks) > 1:
        result.flag(
            f"Several notebooks: {', '.join(name for name, _ in notebooks)}. Scored {name}, the "
            "newest of those with the most answers. If they are different students', give each "
            "its own entry in the class folder, or grade their folder as a PATH of its own."
        )
    if hand_in.problems:
        result.flag(f"Scored {name}, but not: {_causes(hand_in.problems).en}")
