"""A lab: its master, rubric, checks and known mistakes, joined into items."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from msgspec import Struct

from grader.common.decoding import Document, read_toml
from grader.common.errors import Refusal
from grader.common.words import LANGUAGES
from grader.definition.cells import GIVEN, GUARD, grade_id, read_built
from grader.definition.checks import About, CheckFile
from grader.definition.collect import collect_checks
from grader.definition.editions import STANDARD, Edition, Editions
from grader.definition.items import Item, make_item, require_complete
from grader.definition.master import Master
from grader.definition.mistakes import Mistake, read_mistakes
from grader.definition.rubric import Rubric, read_rubric
from grader.student.forms import Form

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package in a wheel, beside it in a checkout.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
MASTER = Path("solutions", "master.md")


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """`solutions/lab.toml`."""

    name: str = ""  # of the notebooks and the assignment; by default the folder's
    aliases: tuple[str, ...] = ()  # other words for it in the title of a gradebook's column
    helpers: tuple[str, ...] = ()  # modules in solutions/helpers/ that the notebook carries


@dataclass(frozen=True)
class Lab:
    folder: Path
    name: str
    settings: Settings
    master: Master
    rubric_file: Document
    rubric: Rubric
    items: list[Item]
    mistakes: list[Mistake]
    editions: Editions
    edition: Edition  # that of `master`

    @staticmethod
    def load(folder: Path | None = None, rubric: Path | Document | None = None) -> "Lab":
        """By default the bundled lab, with its own rubric."""
        folder = (folder or BUNDLED).resolve()
        solutions, rubric = folder / "solutions", rubric or folder / "rubric.yaml"
        if not (folder / MASTER).is_file() or not (solutions / "checks").is_dir():
            raise Refusal(f"{folder} is no lab: it needs {MASTER} and checks/ beside it.")
        if isinstance(rubric, Path) and not rubric.is_file():
            raise Refusal(f"The rubric {rubric} is missing.")
        settings = read_toml(solutions / "lab.toml", Settings)
        if not re.fullmatch(r"\w[\w .-]*", name := settings.name or folder.name):
            raise Refusal(f"{solutions / 'lab.toml'}: set `name` to letters, digits, _ and -.")
        editions = Editions(solutions)
        edition = editions.named(STANDARD)
        master = Master(folder / MASTER, editions.questions(edition.draw))
        checked = _checked_items(folder)
        if item_id := min(checked - (master.answers["en"].keys() - master.texts), default=None):
            raise Refusal(
                f"The item {item_id} needs both an answer cell in {master.path} and checks in "
                f"{solutions / 'checks'}/test_{item_id}.py. Add the one or remove the other."
            )
        files = dict.fromkeys(master.answers["en"], CheckFile(About()))
        files |= collect_checks(solutions, master.reference)
        source = Document(str(rubric), rubric.read_bytes()) if isinstance(rubric, Path) else rubric
        parsed = read_rubric(source, {item: file.checks for item, file in files.items()})
        mistakes = read_mistakes(solutions / "mistakes.toml", master)
        kept = {entry.id for entry in parsed.items}
        left_out, mistakes = files.keys() - kept, [m for m in mistakes if m.item in kept]
        items = [
            make_item(entry, files[entry.id], master, mistakes, left_out) for entry in parsed.items
        ]
        for item in items:
            if needed := left_out.intersection(item.about.needs):
                raise Refusal(
                    f"The rubric {source.name} leaves out {min(needed)}, which {item.id} needs. "
                    "Leave out both, or keep it with 0 points."
                )
        lab = Lab(
            folder, name, settings, master, source, parsed, items, mistakes, editions, edition
        )
        for item in [item for item in items if not item.is_manual]:
            require_complete(item, lab.functions, solutions / "checks" / f"test_{item.id}.py")
        return lab

    def __reduce__(self) -> tuple[Any, ...]:
        """Checks cannot be pickled, so a spawned worker loads the lab again."""
        return Lab.load, (self.folder, self.rubric_file)

    def in_edition(self, edition: Edition) -> "Lab":
        master = Master(self.master.path, self.editions.questions(edition.draw))
        return replace(self, master=master, edition=edition)

    @property
    def course_editions(self) -> list[str]:
        return [str(name) for name in self.rubric.course.editions] or [STANDARD]

    @property
    def remarks(self) -> list[str]:
        kept = {item.id for item in self.items}
        left_out = ", ".join(item for item in self.master.answers["en"] if item not in kept)
        return [f"Left out, as the rubric does not list them: {left_out}."] * bool(left_out)

    @cached_property
    def functions(self) -> list[str]:
        return [item.id for item in self.items if item.is_code]

    @cached_property
    def values(self) -> dict[str, Form]:
        return {name: form for item in self.items for name, form in item.about.forms.items()}

    @property
    def names(self) -> list[str]:
        """All that a student defines."""
        return [*self.functions, *self.values]

    @cached_property
    def files(self) -> dict[str, bytes]:
        """All that it is made of, but for the rubric, by the path within its folder."""
        paths = sorted([*self.folder.glob("lab/*"), *self.folder.glob("solutions/**/*")])
        names = {path.relative_to(self.folder).as_posix(): path for path in paths if path.is_file()}
        return {
            k: path.read_bytes()
            for k, path in names.items()
            if not re.search(r"/\.|__pycache__", k)
        }

    def handout(self, language: str) -> Path:
        return self.folder / "lab" / f"{self.name}_{language}.ipynb"

    def solved(self, language: str) -> Path:
        return self.folder / "solutions" / self.handout(language).name

    @cached_property
    def shipped_cells(self) -> dict[str, set[str]]:
        """For each language, the sources of the hand-out's cells."""
        return {
            language: {c["source"].strip() for c in read_built(self.handout(language))["cells"]}
            for language in LANGUAGES
        }

    @cached_property
    def manual_prompts(self) -> dict[str, str]:
        """For each item that a person marks, by the source of the cell above its answer."""
        # Also those that the rubric leaves out: a later one may keep them.
        manual = self.master.answers["en"].keys() - _checked_items(self.folder)
        return {
            above["source"].strip(): grade_id(cell)
            for language in (LANGUAGES if manual else [])
            for above, cell in pairwise(read_built(self.handout(language))["cells"])
            if grade_id(cell) in manual
        }

    @cached_property
    def display_cells(self) -> set[str]:
        """Code that only draws and checks, and so defines no name. It is cut off at the guard."""
        return {
            cell["source"].strip().partition(GUARD)[0]
            for path in [*map(self.handout, LANGUAGES), *map(self.solved, LANGUAGES)]
            for cell in read_built(path)["cells"]
            if cell["cell_type"] == "code"
            and grade_id(cell) != GIVEN
            and not cell["metadata"].get("nbgrader", {}).get("solution")
        }


def _checked_items(folder: Path) -> set[str]:
    return {path.stem.removeprefix("test_") for path in folder.glob("solutions/checks/test_*.py")}
