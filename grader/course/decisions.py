"""The record's decisions: which are in force, and how a table of overrides changes them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.common.digest import digest
from grader.course.overrides import Line
from grader.definition.rubric import Rubric
from grader.records.marks import ItemMarks
from grader.records.record import CONFIRM, REVIEW_PAGE, WITHDRAW, Decision, Kind

_COMMENT = re.compile(r"""^((?:[^#"']|"[^"]*"|'[^']*')*+)#.*""")
Decided = dict[str, Decision]  # one student's, by item or kind


@dataclass(frozen=True)
class Merge:
    """The earlier decisions that stay, and the rows that are new."""

    kept: list[Decision]
    new: list[Line]
    remarks: list[str]


def in_force(decisions: Iterable[Decision]) -> dict[str, Decided]:
    """For each student and item, the newest decision, unless that withdraws the others."""
    decided: dict[str, Decided] = defaultdict(dict)
    for decision in decisions:
        own = decided[decision.student]
        if decision.value == WITHDRAW:
            own.pop(decision.item, None)
        elif decision.value != CONFIRM:
            own[decision.item] = decision
        elif decision.item in own:
            own[decision.item] = replace(
                own[decision.item], basis=decision.basis, out_of=decision.out_of
            )
    return decided


def merge(
    earlier: Sequence[Decision], files: Collection[Path], lines: Sequence[Line], rubric: Rubric
) -> Merge:
    """A file replaces its own rows. A row that the record has stays the old decision that it is."""
    given = {str(path.resolve()) for path in files}
    holders: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for line in lines:
        holders[_identity(line.decision)] += line.decision.sources
    kept, remarks = [], []
    newest = {(each.student, each.item): each for each in earlier}
    for old in earlier:
        sources = [source for source in old.sources if source not in given]
        if holding := [source for key in _identities(old) for source in holders.get(key, [])]:
            # A file that is gone has moved here.
            sources = [s for s in sources if s == REVIEW_PAGE or Path(s).exists()] + holding
            if (later := newest[old.student, old.item]).row != old.row:
                remarks.append(f"Given again, but outranked by {_source(later)}: {shown(old)}")
        elif given & set(old.sources):
            what = f"Still in force by {sources[0]}" if sources else "Dropped an earlier override"
            remarks.append(f"{what}, which its file no longer has: {shown(old)}")
        if sources:
            kept.append(replace(old, sources=sorted(set(sources))))

    known = {key for old in earlier for key in _identities(old)}
    # Exports from copies of one folder all repeat the decisions that it had.
    _require_agreement(
        [x for x in lines if not (x.decision.tutor and _identity(x.decision) in known)]
    )
    standing, new = in_force(kept), []
    for key, line in {_identity(line.decision): line for line in lines}.items():
        if key in known:
            continue
        decision = replace(line.decision, sources=sorted(set(holders[key])))
        before = standing[decision.student].get(decision.item)
        require_possible(line, before, rubric)
        if before and decision.value != CONFIRM:
            successor = decision.value or "a newer one"
            verb = "Withdrawn" if decision.value == WITHDRAW else f"Replaced by {successor}"
            remarks.append(f"{verb}: {shown(before)}, from {_source(before)}")
        new.append(Line(decision, line.row))
    return Merge(kept, new, remarks)


def _identity(decision: Decision) -> tuple[str, ...]:
    return *decision.row, decision.judged


def _identities(old: Decision) -> set[tuple[str, ...]]:
    """Those of the rows that mean this decision: an exported one, and one typed by hand."""
    return {_identity(old), (*old.row, "")}


def _require_agreement(lines: Sequence[Line]) -> None:
    first: dict[tuple[str, str], Line] = {}
    for line in lines:
        student, item = line.decision.student, line.decision.item
        other = first.setdefault((student, item), line)
        if other.decision.row != line.decision.row:
            raise line.row.refusal(
                f"an earlier row decides {item} for {student} differently: {other.row.place}."
            )


def require_possible(line: Line, before: Decision | None, rubric: Rubric) -> None:
    if problem := _problem(line.decision, before, rubric):
        raise line.row.refusal(problem)


def _problem(decision: Decision, before: Decision | None, rubric: Rubric) -> str | None:
    if decision.value == CONFIRM and not before:
        return f"there is no decision on {decision.item} for {decision.student} to confirm."
    maxima = {item.id: item.points for item in rubric.items}
    maxima |= dict.fromkeys(
        [Kind.DEDUCTION, Kind.BONUS], 100 if "%" in decision.value else rubric.maximum
    )
    if decision.item not in maxima or decision.value in (WITHDRAW, CONFIRM):
        return None
    most = maxima[decision.item]
    if not 0 <= float(decision.value.removesuffix("%")) <= most:
        return f"{decision.value} points is out of range for {decision.item} (0 to {most:g})."
    return None


def shown(decision: Decision) -> str:
    return ", ".join(filter(None, [*decision.row[:3], decision.comment and repr(decision.comment)]))


def _source(decision: Decision) -> str:
    return f"{decision.sources[0]} ({decision.time:%Y-%m-%d %H:%M})"


def answer_basis(marks: ItemMarks | None) -> list[str]:
    """What a decision on an item judged: the code of the answer and of its helpers."""
    if marks and marks.answer and not marks.checks:  # a person reads it, comments and all
        return [digest(marks.answer.split())]
    return [digest(_lines(code)) for code in ([marks.answer, marks.helpers] if marks else ["", ""])]


def _lines(code: str) -> list[str]:
    """Not the syntax tree, whose form differs between versions of Python."""
    lines = (_COMMENT.sub(r"\1", line).rstrip() for line in code.split("\n"))
    return [line for line in lines if line]
