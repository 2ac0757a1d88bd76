"""What is taken off and added once the items are summed: late rule, deduction and bonus."""

from dataclasses import dataclass

from grader.common.words import number, say
from grader.course.decisions import Decided
from grader.definition.rubric import LateRule, days_begun
from grader.records.record import Kind, Version
from grader.records.results import Override

LATE_RULE = "late"
_UNTIMED = (
    "The platform does not say whether this hand-in was late. Give a newer worksheet if it came "
    "that way; otherwise deduct by hand, or accept it."
)
_NO_SPAN = "Late, but the platform does not say by how much; nothing is deducted."
LATENESS_UNKNOWN = _UNTIMED, _NO_SPAN


@dataclass(frozen=True)
class Adjustment:
    total: float
    deductions: list[Override]
    bonus: Override | None
    reasons: list[str]


def is_late(version: Version | None) -> bool:
    return bool(version and version.timing and version.timing.seconds_late != 0)


def adjust(
    student: str,
    earned: float,
    decided: Decided,
    version: Version | None,
    rule: LateRule | None,
    expects_timing: bool,
    language: str,
) -> Adjustment:
    """`expects_timing` is whether the platform tells the time of other hand-ins."""
    deductions, reasons, bonus = [], [], None
    if rule and version and Kind.EXCUSED not in decided:
        if not version.timing:
            reasons += [_UNTIMED] * expects_timing
        elif (seconds := version.timing.seconds_late) is None:
            reasons.append(_NO_SPAN)
        elif percent := rule.percent(seconds):
            why = say("page", "late", days=days_begun(seconds), percent=number(percent, language))
            deductions.append(Override(student, LATE_RULE, _share(earned, percent), why[language]))
    if decision := decided.get(Kind.DEDUCTION):
        reasons += ["Both the late rule and a tutor have deducted points."] * bool(deductions)
        amount, comment = float(decision.value.removesuffix("%")), decision.comment
        if decision.value.endswith("%"):
            share = say("page", "percent", percent=number(amount, language))[language]
            amount, comment = _share(earned, amount), f"{share} {comment}".strip()
        deductions.append(Override(student, decision.item, amount, comment))
    if decision := decided.get(Kind.BONUS):
        bonus = Override(student, decision.item, float(decision.value), decision.comment)
    total = max(0.0, earned - sum(each.points for each in deductions)) + (
        bonus.points if bonus else 0
    )
    return Adjustment(round(total, 6), deductions, bonus, reasons)


def _share(points: float, percent: float) -> float:
    return round(points * percent / 100, 2)
