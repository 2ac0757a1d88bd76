"""What goes back to the platform: for the whole class, and for those changed since an upload."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from grader.course.grades import Grades
from grader.intake.roster import Roster, Upload
from grader.outputs.summary import listed, with_name
from grader.platforms.base import Graded, Platform
from grader.records.hand_ins import Sender
from grader.records.record import Sent
from grader.records.results import Gradesheet, Result

CHANGED = "changed"


class Uploads:
    def __init__(
        self,
        grades: Grades,
        sheet: Gradesheet,
        pages: Mapping[str, bytes],
        roster: Roster,
        platform: Platform,
    ) -> None:
        self.grades = grades
        self.sheet = sheet
        self.pages = pages
        self.roster = roster
        self.platform = platform

    def offer(self, now: Mapping[str, Sent]) -> Upload:
        whole, done = self._for(now, now), self.grades.record.uploaded
        if not whole.files or done is None:
            return whole
        nothing = Sent(None, 0, "")
        before = {student: done.get(student, nothing) for student in now}
        regraded = {k for k in now if replace(now[k], page="") != replace(before[k], page="")}
        rewritten = {k for k in now if now[k].page != before[k].page}
        changed = self._for(regraded, rewritten)
        files = whole.files | {f"{CHANGED}/{name}": data for name, data in changed.files.items()}
        gone = [k for k in done if done[k].total is not None and now.get(k, nothing).total is None]
        remarks = [f"Uploaded with a grade that no longer holds: {', '.join(gone)}."] * bool(gone)
        if not changed.files:
            return Upload(files, [*remarks, "Nothing has changed since the last upload."])
        affected = regraded | rewritten
        due = [r for r in self.sheet.results if r.student in affected and self._is_sent(r)]
        remarks += listed("Changed since the last upload", list(map(with_name, due)))
        remarks.append(
            f"Take the files in upload/{CHANGED}/. They hold only these students, so they "
            "overwrite no other grade and repeat no comment."
        )
        steps = [step.replace("upload ", f"upload {CHANGED}/", 1) for step in changed.steps]
        return Upload(files, remarks + changed.remarks, steps)

    def _for(self, with_grade: Collection[str], with_page: Collection[str]) -> Upload:
        students, results = self.grades.students, self.sheet.results
        totals = {
            person: result.total
            for result in results
            if result.total is not None and result.student in with_grade
            for person in students[result.student].people
        }
        table = self.roster.fill_in(totals, self.sheet.maximum) if totals else Upload()
        due = [r for r in results if r.student in with_page and (r.total is not None or r.cause)]
        senders = [(result, self._sender(result)) for result in due]
        deducted = set(self.grades.record.deducted)
        graded = [
            Graded(s, r, self.pages[r.page], r.student in deducted) for r, s in senders if s.handle
        ]
        has_table = self.roster.takes_grades
        feedback = self.platform.send_back(graded, self.sheet, has_table) if graded else Upload()
        left = [r.student for r, s in senders if not s.handle and self.platform.key != "plain"]
        remarks = [f"The platform takes no page for these; send it yourself: {', '.join(left)}."]
        return self._warnings(due) + table + feedback + Upload(remarks=remarks * bool(left))

    def _warnings(self, results: list[Result]) -> Upload:
        sent = list(filter(self._is_sent, results))
        unsettled = [with_name(each) for each in sent if each.reasons and each.total is not None]
        ungraded = [with_name(each) for each in sent if each.total is None]
        remarks = listed("In these files, but still to be reviewed", unsettled)
        return Upload(remarks=remarks + listed("Sent a page, but no grade", ungraded))

    def _is_sent(self, result: Result) -> bool:
        """Whether the platform gets a grade or a page for this student."""
        people = self.roster.recipients(self.grades.students[result.student].people)
        has_grade = people and result.total is not None
        return bool(has_grade or (result.page and self._sender(result).handle))

    def _sender(self, result: Result) -> Sender:
        entries, student = self.grades.record.entries, self.grades.students[result.student]
        if result.student in entries and entries[result.student].handle:
            return entries[result.student]
        partner = entries.get(result.same_as, Sender(student=""))
        is_known = any(person.student == student.id for person in student.people)
        return Sender(
            student=student.id,
            handle=self.platform.handle_for(student, partner) if is_known else "",
        )
