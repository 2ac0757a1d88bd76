"""From one student's files to their marks, whatever the files are."""

import traceback

from grader.common.errors import Cause, Unreadable
from grader.common.words import LANGUAGES, Text, printable, say
from grader.intake.hand_in import HandIn, open_hand_in
from grader.intake.students import Submission
from grader.marking.marker import Marker
from grader.records.marks import Marks, Status
from grader.runner.limits import Budget

Problems = list[tuple[str, Unreadable]]  # each with the name of its file


def mark_submission(marker: Marker, submission: Submission) -> Marks:
    try:
        return _mark(marker, open_hand_in(submission.files, marker.lab))
    except Unreadable as error:
        return _unreadable([file.name for file in submission.files], [("", error)])
    except Exception as error:
        return our_error(submission, "".join(traceback.format_exception_only(error)).strip())


def our_error(submission: Submission, what: str) -> Marks:
    note = f"The grader failed, not the student: {printable(what)}"
    return Marks(status=Status.ERROR, notes=[note], files=[file.name for file in submission.files])


def _unreadable(files: list[str], problems: Problems) -> Marks:
    cause = _causes(problems)
    return Marks(status=Status.UNREADABLE, notes=[cause.en], cause=cause, files=files)


def _causes(problems: Problems) -> Text:
    causes = [
        (f"{name}: " if name else "", say("cause", error.cause, **error.details))
        for name, error in problems[:5]
    ]
    return Text(*(" ".join(at + text[lang] for at, text in causes) for lang in LANGUAGES))


def _mark(marker: Marker, hand_in: HandIn) -> Marks:
    notebooks = hand_in.notebooks  # newest first, and max keeps the first of equals
    if not notebooks:
        return _unreadable(hand_in.names, hand_in.problems)
    name, notebook = notebooks[0]
    if len(notebooks) > 1:
        budget = Budget(marker.lab.rubric.limits)
        name, notebook = max(notebooks, key=lambda pair: marker.count_answers(pair[1], budget))
    items, reasons = marker.mark(notebook, marker.lab.items, Budget(marker.lab.rubric.limits))
    if notebook.is_doubtful and not any(item.points for item in items):
        return _unreadable(hand_in.names, [(name, Unreadable(Cause.OTHER_LAB)), *hand_in.problems])
    if len(notebooks) > 1:
        reasons.append(
            f"Several notebooks: {', '.join(name for name, _ in notebooks)}. Scored {name}, the "
            "newest of those with the most answers. If they are different students', give each "
            "its own entry in the class folder, or grade their folder as a PATH of its own."
        )
    if hand_in.problems:
        reasons.append(f"Scored {name}, but not: {_causes(hand_in.problems).en}")
    return Marks(
        status=Status.REVIEW if reasons else Status.OK,
        notes=reasons,
        language=notebook.language,
        files=hand_in.names,
        graded_file=name,
        items=items,
    )
