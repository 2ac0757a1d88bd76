"""An nbgrader course folder: reads `submitted/`, and hands the results to its gradebook."""

from collections.abc import Sequence
from pathlib import Path

from grader.intake.files import File
from grader.intake.roster import Upload
from grader.intake.students import Submission, wrapper_depth
from grader.platforms.base import Graded, Platform
from grader.records.results import Gradesheet


class Nbgrader(Platform):
    name = "nbgrader course"

    def identify(self, file: File) -> Submission | None:
        for n in range(len(file.parts) - 3):
            if (file.parts[n], file.parts[n + 2]) == ("submitted", self.lab.name):
                below = len(file.parts) - n - 3 - (not file.parts[-1])
                folder = Path(file.path).parents[below - 1] if below else Path(file.path)
                return Submission(file.parts[n + 1], handle="" if file.members else str(folder))
        return None

    def recognise(self, files: Sequence[File]) -> tuple[list[Submission], list[File]] | None:
        depth = wrapper_depth(files)  # a course inside one student's folder is just their work
        handed_in = [f for f in files if "submitted" in f.parts[: depth + 1] and self.identify(f)]
        # The rest of the course, the solutions in `source/` above all, is nobody's hand-in.
        return super().recognise(handed_in)

    def send_back(self, graded: Sequence[Graded], sheet: Gradesheet, has_table: bool) -> Upload:
        from grader.platforms.gradebook import fill_gradebook  # nbgrader is slow to import

        courses: dict[Path, list[Graded]] = {}
        for each in graded:
            courses.setdefault(Path(each.submission.handle).parents[2], []).append(each)
        filled = (fill_gradebook(c, self.lab.name, own, sheet) for c, own in courses.items())
        return sum(filled, Upload())
