"""Finds likely copies, on strong evidence only. They change neither points nor status."""

import re
from collections import defaultdict
from collections.abc import Iterator

from grader.course.grades import Grade, Grades
from grader.outputs.alike import code_shape
from grader.records.results import Copies

COMMENTS, SCRATCH, WRONG = "own comments", "scratch cells", "rare wrong code"
_MOST_SHARERS = 5  # what more students have in common came from a tutorial or a template
# How many characters of each kind must be the same, not counting spaces.
_ENOUGH = {COMMENTS: 40, SCRATCH: 80, WRONG: 170}
_COMMENT = re.compile(r"#+\s*(.*\S)")
_PROSE = re.compile(r"[^\W\d]+[,.:]? [^\W\d]+[,.:]? [^\W\d]+")

Trace = tuple[str, str]  # its kind, and its text


def likely_copies(grades: Grades) -> list[Copies]:
    lab = grades.lab
    shipped = "\n".join(cell for cells in lab.shipped_cells.values() for cell in cells)
    known = {line.strip(" #") for line in shipped.split("\n")} | set(_COMMENT.findall(shipped))
    owners: dict[Trace, dict[str, str]] = defaultdict(dict)  # each with their excerpt
    teams = set()
    for student in grades.in_course:
        grade, entry = grades.of(student), grades.record.entries.get(student)
        if entry and not grade.result.same_as and entry.team not in teams:
            teams |= {entry.team} - {""}
            for trace, excerpt in _traces(grade, known):
                owners[trace][student] = excerpt
    shared = defaultdict(list)
    for trace, students in owners.items():
        if 1 < len(students) <= _MOST_SHARERS:
            shared[tuple(students)].append(trace)

    found = []
    for sharers, traces in shared.items():
        size = {kind: sum(_size(text) for k, text in traces if k == kind) for kind in _ENOUGH}
        if evidence := [kind for kind in _ENOUGH if size[kind] >= _ENOUGH[kind]]:
            lines = [line.strip() for _, text in traces for line in text.split("\n")]
            excerpts = {
                student: "\n\n".join(dict.fromkeys(owners[trace][student] for trace in traces))[
                    :20_000
                ]
                for student in sharers
            }
            texts = [text for kind, text in traces if kind == COMMENTS]
            every = (line.strip() for each in excerpts.values() for line in each.split("\n"))
            lines += [line for line in every if line.endswith(tuple(texts))]
            found.append(Copies(evidence, lines, excerpts))
    return found


def _traces(grade: Grade, known: set[str]) -> Iterator[tuple[Trace, str]]:
    items = grade.result.items
    answers = [part for item in items for part in (item.answer, item.helpers) if part]
    in_answers = {line for part in answers for line in part.split("\n") if line.strip()}
    names = re.compile(rf"^\s*(def )?({'|'.join(item.id for item in items)}) *(=|\(.*:$)", re.M)
    for cell in grade.notebook.code if grade.notebook else []:
        for comment in _COMMENT.findall(cell):
            if comment not in known and _PROSE.search(comment):
                yield (COMMENTS, comment), cell
        # One line, such as a call to try a function out, is what anybody would type.
        own = [line for line in cell.split("\n") if line.strip(" #") not in known]
        if len(own) > 1 and in_answers.isdisjoint(own) and not names.search(cell):
            yield (SCRATCH, "\n".join(own)), cell
    for item in items:
        # A known mistake is a common one, and an edge case is missed by many.
        is_rare = item.failure and not item.mistake and True not in item.checks.values()
        if is_rare and "def " in item.answer and _size(shape := code_shape(item)) >= _ENOUGH[WRONG]:
            yield (WRONG, shape), f"{item.helpers}\n{item.answer}".strip()


def _size(text: str) -> int:
    return len("".join(text.split()))
