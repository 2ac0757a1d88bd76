"""An item: one task, with its entry in the rubric, its checks and its known mistakes."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from grader.common.errors import Refusal
from grader.common.words import Text
from grader.definition.checks import About, Check, CheckFile
from grader.definition.master import Master
from grader.definition.mistakes import Mistake
from grader.definition.rubric import RubricItem
from grader.runner.wire import Call
from grader.student.other_forms import UNDO


class PublicCall(NamedTuple):
    call: Call
    about: Text
    is_ordinary: bool  # its check waits for no other


@dataclass(frozen=True)
class Item:
    id: str
    rubric: RubricItem
    about: About
    checks: list[Check]
    names: list[str]  # what the student defines
    mistakes: list[Mistake]
    is_code: bool

    @property
    def is_manual(self) -> bool:
        """Whether a person marks it."""
        return not self.checks

    @cached_property
    def public_calls(self) -> list[PublicCall]:
        """What the public cases ask of its function, the ordinary ones first."""
        calls: dict[bytes, PublicCall] = {}
        for check in sorted(self.checks, key=lambda check: bool(check.after)):
            for trial in check.public:
                for call in trial.usual:
                    if trial.about and call.name == self.id:
                        calls.setdefault(call.key, PublicCall(call, trial.about, not check.after))
        return list(calls.values())


def make_item(
    entry: RubricItem, file: CheckFile, master: Master, mistakes: list[Mistake], left_out: set[str]
) -> Item:
    if not file.checks:
        return Item(entry.id, entry, file.about, [], [], [], is_code=False)
    own = [mistake for mistake in mistakes if mistake.item == entry.id]
    is_code = callable(getattr(master.reference, entry.id, None))
    names = [entry.id] if is_code else master.assigned_names(entry.id)
    checks = list(file.checks.values())
    about = replace(file.about, builds_on=[x for x in file.about.builds_on if x not in left_out])
    return Item(entry.id, entry, about, checks, names, own, is_code)


def require_complete(item: Item, functions: list[str], path: Path) -> None:
    if unknown := set(item.about.builds_on) - set(functions):
        raise Refusal(f"{path}: no answer cell defines {min(unknown)}; remove it from `builds_on`.")
    if not item.is_code and (not item.names or set(item.names) != set(item.about.forms)):
        raise Refusal(
            f"{path}: `ABOUT.forms` needs one form for each name that the answer cell assigns "
            f"({', '.join(item.names)}). If the answer is a function, name it {item.id}."
        )
    if unknown := set(item.about.other_forms) - UNDO.keys():
        raise Refusal(f"{path}: {min(unknown)} is none of the `other_forms` {', '.join(UNDO)}.")
    if empty := [check.name for check in item.checks if not check.graded]:
        raise Refusal(f"{path}: {empty[0]} would always hold; give it a graded case.")
