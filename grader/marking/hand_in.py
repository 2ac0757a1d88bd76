"""From a hand-in to its marks: chooses among its notebooks, and says what was passed over."""

from pathlib import PurePosixPath

from grader.common.errors import Cause, Unreadable
from grader.common.words import LANGUAGES, Text, printable
from grader.intake.hand_in import problem
from grader.intake.names import essence, is_generic, stem
from grader.marking.marker import Marker
from grader.records.hand_ins import HandIn, Notebook, Problem
from grader.records.marks import Marks, Status
from grader.runner.limits import Budget

_SAME_TIME = 5  # seconds; a download or a copy stamps its files one after the other


def mark_hand_in(marker: Marker, hand_in: HandIn) -> Marks:
    if not hand_in.notebooks:
        return _unreadable(hand_in, hand_in.problems)
    lab, candidates = marker.lab, _candidates(marker, hand_in.notebooks)
    marked = [
        (each, *marker.mark(each, lab.items, Budget(lab.rubric.limits))) for each in candidates
    ]
    notebook, items, reasons = max(marked, key=lambda each: sum(item.points for item in each[1]))
    if notebook.is_doubtful and not any(item.points for item in items):
        other_lab = problem(notebook.file, Unreadable(Cause.OTHER_LAB))
        return _unreadable(hand_in, [other_lab, *hand_in.problems])

    def is_spare(other: Notebook) -> bool:
        """Whether it adds nothing, and by its name is nobody else's."""
        name, own = (stem(PurePosixPath(each.file).name) for each in (other, notebook))
        is_alike = is_generic(name, lab) or essence(name) == essence(own)
        is_beside = PurePosixPath(other.file).parent == PurePosixPath(notebook.file).parent
        return is_alike and is_beside and (other.is_blank or other.code == notebook.code)

    edition, _ = marker.edition(notebook)
    others = [other for other in hand_in.notebooks if other is not notebook]
    spare = [other.file for other in others if is_spare(other)]
    if len(spare) < len(others):
        which = "best, as their times cannot tell which is newer," if len(marked) > 1 else "newest"
        reasons.append(
            f"Several notebooks: {', '.join(each.file for each in hand_in.notebooks)}. Scored "
            f"{notebook.file}, the {which} of those with the most answers. If they are different "
            "students', give each its own entry in the class folder."
        )
    if hand_in.problems:
        reasons.append(f"Scored {notebook.file}, but not: {_causes(hand_in.problems).en}")
    return Marks(
        status=Status.REVIEW if reasons else Status.OK,
        reasons=reasons,
        notes=[f"Passed over as blank or a copy: {', '.join(spare)}."] * bool(spare),
        language=notebook.language,
        files=hand_in.files,
        graded_file=notebook.file,
        edition=edition.name,
        draw=edition.draw,
        items=items,
    )


def our_error(hand_in: HandIn, what: str) -> Marks:
    note = f"The grader failed, not the student: {printable(what)}"
    return Marks(status=Status.ERROR, notes=[note], files=hand_in.files)


def _candidates(marker: Marker, notebooks: list[Notebook]) -> list[Notebook]:
    """The newest of those with the most answers, and any that are as new."""
    distinct = list({tuple(each.code): each for each in reversed(notebooks)}.values())
    distinct = [each for each in distinct if not each.is_blank] or notebooks[:1]
    if len(distinct) == 1:
        return distinct
    budget = Budget(marker.lab.rubric.limits)
    counts = [marker.count_answers(each, budget) for each in distinct]
    fullest = [each for each, count in zip(distinct, counts, strict=True) if count == max(counts)]
    fullest.sort(key=lambda each: (-each.modified, each.file))
    return [each for each in fullest if fullest[0].modified - each.modified <= _SAME_TIME]


def _unreadable(hand_in: HandIn, problems: list[Problem]) -> Marks:
    cause = _causes(problems)
    return Marks(status=Status.UNREADABLE, notes=[cause.en], cause=cause, files=hand_in.files)


def _causes(problems: list[Problem]) -> Text:
    def sentences(language: str) -> str:
        return " ".join(f"{p.file}: " * bool(p.file) + p.cause[language] for p in problems[:20])

    return Text(*map(sentences, LANGUAGES))
