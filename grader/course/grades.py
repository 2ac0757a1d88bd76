"""Grades: a pure function of marks, decisions and rules. It runs no student code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import asdict, replace

from grader.common.digest import digest
from grader.common.words import LANGUAGES, Text
from grader.course.decisions import Decided, answer_basis, in_force, shown
from grader.course.rules import adjust, is_late
from grader.definition.editions import Edition
from grader.definition.items import Item
from grader.definition.lab import Lab
from grader.definition.master import Master
from grader.intake.roster import Roster, Student
from grader.outputs.pages import page_names
from grader.records.hand_ins import Notebook
from grader.records.marks import ItemMarks, Marks, Status
from grader.records.record import Decision, Entry, Kind, Record, Version
from grader.records.results import Gradesheet, ItemInfo, ItemResult, Override, Result

MISSING = "On the roster, but no submission was found."
BY_OVERRIDES = "Scored by overrides alone; an item without one counts 0."


@dataclass(frozen=True)
class Grade:
    """One student's result, with what it rests on."""

    result: Result
    version: Version | None  # the hand-in that counts
    reasons: dict[str, str]  # all of them, settled or not, by what `checked` knows them by

    @property
    def notebook(self) -> Notebook | None:
        """The one that was scored."""
        notebooks = self.version.hand_in.notebooks if self.version and self.version.hand_in else []
        return next((each for each in notebooks if each.file == self.result.graded_file), None)


def enrol(roster: Roster, entries: Mapping[str, Entry]) -> list[Student]:
    """A row that 0.1.0 kept for a missing student stands only until there is a roster again."""
    marks = {key: entry.versions[-1].marks for key, entry in entries.items()}
    missing = {key for key, found in marks.items() if found and found.status == Status.MISSING}
    return roster.enrol(
        [entry for key, entry in entries.items() if not (roster.people and key in missing)]
    )


class Grades:
    def __init__(self, lab: Lab, record: Record, students: Sequence[Student]) -> None:
        self.lab = lab
        self.record = record
        self.students = {student.id: student for student in students}
        self.decided = in_force(record.decisions)
        self.in_course = sorted(
            (key for key in self.students if Kind.NOT_IN_COURSE not in self.decided[key]),
            key=lambda key: (key.casefold(), key),
        )
        self._pages = page_names(self.in_course)
        self._known: dict[str, Grade] = {}
        self._masters: dict[str, Master] = {}

    def with_decisions(self, decisions: list[Decision]) -> "Grades":
        """Keeps the grades that these cannot change."""
        new = Grades(self.lab, replace(self.record, decisions=decisions), [*self.students.values()])
        changed = {k for k in self.students if self.decided.get(k, {}) != new.decided.get(k, {})}
        new._known = {
            key: grade
            for key, grade in list(self._known.items())
            if key not in changed
            and not grade.result.same_as
            and self._pages.get(key) == new._pages.get(key)
        }
        return new

    def sheet(self, platform: str) -> Gradesheet:
        lab, results = self.lab, [self.of(student).result for student in self.in_course]
        decisions = [each for own in self.decided.values() for each in own.values()]
        with_points = {Kind.DEDUCTION, *(item.id for item in lab.items)}
        return Gradesheet(
            platform=platform,
            title=Text(*(lab.rubric.course.words(language)[0] for language in LANGUAGES)),
            maximum=lab.rubric.maximum,
            items=[_item_info(lab, item, self.record.show_keys) for item in lab.items],
            mistakes={mistake.id: mistake.says for mistake in lab.mistakes},
            overrides=[
                Override(each.student, each.item, float(each.value), each.comment)
                for each in decisions
                if each.item in with_points and "%" not in each.value
            ],
            results=results,
            decisions=decisions,
            has_pass_mark=lab.rubric.course.pass_mark is not None,
            has_grades=bool(lab.rubric.course.grades),
        )

    def sharers(self, student: str) -> list[str]:
        """The student, then whose work theirs is, and so on. The last one handed it in."""
        chain = [student]
        while True:
            same = self.decided[chain[-1]].get(Kind.SAME_AS)
            following = same.value if same else self.students[chain[-1]].work
            if following in chain or following not in self.students:
                return chain
            chain.append(following)

    def versions(self, student: str) -> list[Version]:
        entry = self.record.entries.get(student)
        return entry.versions if entry else []

    def of(self, key: str) -> Grade:
        if key not in self._known:
            self._known[key] = self._grade(key)
        return self._known[key]

    def _grade(self, key: str) -> Grade:
        student, chain, course = self.students[key], self.sharers(key), self.lab.rubric.course
        author = self.students[chain[-1]]
        decided: Decided = {}
        for sharer in reversed(chain):  # one's own decisions outrank a partner's
            decided |= self.decided[sharer]
        version, reasons = self._counting(author.id, self.decided[author.id])
        marks = (version and version.marks) or _no_work(author)
        items, about_items = self._items(marks, decided, bool(version and not version.hand_in))
        items, about_scores = _with_platform_scores(items, self.record.entries.get(key))
        about_items += about_scores
        is_stray = Kind.NOT_IN_COURSE in self.decided[author.id]  # a tutor has said whose it is
        texts = marks.reasons + about_items + ([] if is_stray else author.reasons)
        texts += self._about_sharing(chain)
        texts += marks.notes * (marks.status in (Status.UNREADABLE, Status.ERROR))
        subtotal = round(sum(item.points for item in items), 6)
        is_mailed = bool(version and version.origin and self.record.platform != "plain")
        needs_a_time = is_mailed or self.record.platform == "moodle"
        language = marks.language or LANGUAGES[0]
        adjusted = adjust(key, subtotal, decided, version, course.late, needs_a_time, language)
        # A reason is a new one when it comes with a new hand-in.
        content = version.content if version else ""
        reasons |= {digest(content, text): text for text in texts + adjusted.reasons * bool(items)}
        checks = [self.decided[sharer].get(Kind.CHECKED) for sharer in chain]
        settled = {reason for check in checks if check for reason in check.basis}
        still_open = [text for known_by, text in reasons.items() if known_by not in settled]
        pending = [f"{item.id} has yet to be marked." for item in items if item.is_pending]
        still_open += pending

        checked = [text for known_by, text in reasons.items() if known_by in settled]
        notes = [note for note in marks.notes if note not in checked] + author.notes + student.notes
        said = " ".join([*notes, *reasons.values()]).lower()
        if is_late(version) and "late, " not in said:
            notes.append("Handed in late, says the platform.")
        notes += [f"Same work as {author.id}."] * (Kind.SAME_AS in decided)
        notes += [f"Checked: {text}" for text in checked]
        status, total = marks.status, adjusted.total if items and not pending else None
        if items or status == Status.REVIEW:
            status = Status.REVIEW if still_open else Status.OK if items else Status.MISSING
        result = Result(
            student=key,
            name=student.name,
            status=status,
            total=total,
            notes=list(dict.fromkeys(still_open + notes if marks.items else notes + still_open)),
            cause=marks.cause,
            language=marks.language,
            files=marks.files,
            graded_file=marks.graded_file,
            edition=marks.edition,
            page=self._pages.get(key, "") if items or marks.status not in _NO_PAGE else "",
            items=items,
            reasons=still_open,
            subtotal=subtotal if items else None,
            deductions=adjusted.deductions if items else [],
            bonus=adjusted.bonus if items else None,
            is_late=is_late(version),
            same_as=author.id if chain[1:] else "",
            passed=None if total is None or course.pass_mark is None else total >= course.pass_mark,
            grade=None if total is None else course.grade(total),
        )
        return Grade(result, version, reasons)

    def _counting(self, student: str, decided: Decided) -> tuple[Version | None, dict[str, str]]:
        """The newest hand-in with answers, unless a tutor chose one; and the doubts about it."""
        if not (versions := self.versions(student)):
            return None, {}
        index = max(range(len(versions)), key=lambda n: (*_worth(versions[n]), n))
        texts, chosen = [], decided.get(Kind.HAND_IN)
        if chosen and chosen.basis == [versions[-1].content]:
            index = int(chosen.value) - 1
        elif chosen:
            texts.append(f"Set aside, as there is a newer hand-in: {shown(chosen)}.")
        elif index < len(versions) - 1:
            texts.append(
                f"Hand-in {len(versions)} has no readable answer, so hand-in {index + 1} counts."
            )
        if (hand_in := versions[index].hand_in) and any(
            n.has_hidden_tests for n in hand_in.notebooks
        ):
            texts.append("This is the instructor's own solution notebook: it has the hidden tests.")
        if versions[-1].is_outdated:
            texts.append("The worksheet speaks of a newer upload; download the submissions again.")
        is_mailed = self.record.platform != "plain" and all(each.origin for each in versions)
        if Kind.NOT_IN_COURSE in decided:  # and so it counts only for the one it belongs to
            texts += [f"Several files have come as {student}; whose is the last?"] * (index > 0)
        elif is_mailed:
            texts.append("It did not come through the platform, so only its name says whose it is.")
        doubts = {digest(v.content, text): text for v in versions[: index + 1] for text in v.doubts}
        return versions[index], doubts | {
            digest(versions[-1].content, text): text for text in texts
        }

    def _items(
        self, marks: Marks, decided: Decided, is_fixed: bool
    ) -> tuple[list[ItemResult], list[str]]:
        found = {item.id: item for item in marks.items}
        overridden = sum(item.id in decided for item in self.lab.items)
        # After an error of ours, the items without an override would be zeros of our making.
        needed = len(self.lab.items) if marks.status == Status.ERROR else 1
        if not found and overridden < needed:
            return [], []
        master = self.master(Edition(marks.edition, marks.draw)) if self.record.show_keys else None
        items, reasons = [], [] if found else [BY_OVERRIDES]
        for item in self.lab.items:
            if found and item.id not in found:
                reasons.append(f"{item.id} was not marked; give this student's files again.")
            own = found.get(item.id), decided.get(item.id)
            result, reason = _item_result(item, *own, is_fixed, self.lab.rubric.near_miss)
            items.append(replace(result, key=master.solution(item.id)) if master else result)
            reasons += [reason] if reason else []
        return items, reasons

    def master(self, edition: Edition) -> Master:
        """Marks of 0.1.0 name no edition, and get that of a hand-out that names none."""
        if edition.code not in self._masters:
            known = edition if edition.draw else self.lab.editions.recognise(["edition"], [])
            self._masters[edition.code] = self.lab.in_edition(known or self.lab.edition).master
        return self._masters[edition.code]

    def _about_sharing(self, chain: list[str]) -> list[str]:
        reasons = []
        for student in chain:
            if not (same := self.decided[student].get(Kind.SAME_AS)):
                continue
            if student == chain[-1]:
                reasons.append(f"Has no effect, as that is nobody else's work: {shown(same)}.")
            elif same.basis != [each.content for each in self.versions(student)[-1:]]:
                reasons.append(
                    f"{student} has handed in something of their own since: {shown(same)}."
                )
        return reasons


_NO_PAGE = (Status.MISSING, Status.REVIEW)  # without items, these mean that nothing was handed in


def _worth(version: Version) -> tuple[bool, bool]:
    """Whether it has an answer, and whether it could be read at all."""
    items = version.marks.items if version.marks else []
    return any(item.answer or item.points for item in items), bool(items)


def _no_work(student: Student) -> Marks:
    if student.reasons:
        return Marks(status=Status.REVIEW)
    return Marks(status=Status.MISSING, notes=[MISSING])


def _item_result(
    item: Item, marks: ItemMarks | None, decision: Decision | None, is_fixed: bool, near_miss: float
) -> tuple[ItemResult, str]:
    """With the reason, if a decision on it needs another look.

    Marks from 0.1.0 are fixed: the weights that gave them are not known.
    """
    worth, result = item.rubric.points, ItemResult(item.id, 0)
    if marks:
        is_kept = is_fixed and marks.out_of == worth
        points = marks.points if is_kept else item.rubric.earned(marks, near_miss)
        result = ItemResult(
            **asdict(replace(marks, points=points)), automatic=None if item.is_manual else points
        )
        for_slips = round(points - item.rubric.earned(marks, 0), 6) if marks.slips else 0
        result = replace(result, for_slips=for_slips)
    result = replace(result, out_of=worth, is_pending=item.is_manual and bool(marks))
    if not decision:
        return result, ""
    basis = answer_basis(marks)
    if decision.basis != basis[: len(decision.basis)]:
        return (
            result,
            f"Set aside, as the answer has changed; confirm or withdraw it: {shown(decision)}.",
        )
    result = replace(
        result,
        points=min(float(decision.value), worth),
        override=decision.comment,
        is_pending=False,
    )
    if decision.out_of != worth:
        return (
            result,
            f"Decided out of {decision.out_of:g} points, not {worth:g}: {shown(decision)}.",
        )
    return result, ""


def _with_platform_scores(
    items: list[ItemResult], entry: Entry | None
) -> tuple[list[ItemResult], list[str]]:
    """A score that a tutor set on the platform wins there, and so it must here."""
    results, reasons = [], []
    for item in items:
        if entry and item.id in entry.scores:
            points = round(entry.scores[item.id] * item.out_of, 6)
            if item.override is not None and item.points != points:
                reasons.append(
                    f"{item.id} has {points:g} points by hand in nbgrader, which count instead of "
                    f"the {item.points:g} decided here. Change one of them."
                )
            item = replace(item, points=points, override=item.override or "", is_pending=False)
        results.append(item)
    return results, reasons


def _item_info(lab: Lab, item: Item, show_keys: bool) -> ItemInfo:
    titles = {check.name: check.title for check in item.checks}
    return ItemInfo(
        item.id,
        item.rubric.points,
        item.rubric.title,
        checks=titles if item.is_code else {},
        revisit=item.about.revisit,
        key=lab.master.solution(item.id) if show_keys else "",
        explanation=item.about.explanation if show_keys else None,
        shares={name: item.rubric.share(name) for name in titles},
        titles=titles,
        shows_checks=item.is_code or item.about.shows_checks,
        is_text=item.id in lab.master.texts,
    )
