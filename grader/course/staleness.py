"""Which hand-ins must be run: new ones, and those whose marks may no longer hold."""

import sys
import sysconfig
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from grader.common.digest import digest
from grader.definition.lab import Lab
from grader.records.hand_ins import HandIn
from grader.records.marks import Marks, Status
from grader.records.record import Entry, Version

_ENGINE = Path(__file__).parents[1]


class Conditions:
    """All that this run's marks depend on. Points and rules are no part of it."""

    def __init__(self, lab: Lab, sandbox: str) -> None:
        code = [*_ENGINE.rglob("*.py"), _ENGINE / "common/words.toml"]
        engine = [path.read_bytes() for path in sorted(code)]
        packages = sorted(path.name for path in Path(sysconfig.get_path("purelib")).glob("*-info"))
        own = {name: data for name, data in lab.files.items() if not name.endswith(".ipynb")}
        course = (
            lab.rubric.limits,
            lab.rubric.course.editions,
            sorted(item.id for item in lab.items),
        )
        self._digest = digest(engine, own, course, sys.version, np.__version__, packages)
        self._with_weights = digest(self._digest, [item.checks for item in lab.rubric.items])
        self._sandbox = sandbox

    def due(
        self, entries: Mapping[str, Entry], given: Collection[tuple[str, str]]
    ) -> dict[str, HandIn]:
        """The hand-ins to run, by a key for `enter`."""
        return {
            _key(entry, version): version.hand_in
            for entry in entries.values()
            for version in entry.versions
            if version.hand_in and self._is_due(version, (entry.student, version.content) in given)
        }

    def enter(self, entries: Mapping[str, Entry], marks: Mapping[str, Marks]) -> dict[str, Entry]:
        def marked(entry: Entry, version: Version) -> Version:
            if not (new := marks.get(_key(entry, version))):
                return version
            version = replace(version, marks=new, sandbox=self._sandbox)
            return replace(version, marked_by=self._stamp(version))

        return {
            k: replace(e, versions=[marked(e, v) for v in e.versions]) for k, e in entries.items()
        }

    def _is_due(self, version: Version, is_given: bool) -> bool:
        if not version.marks or version.marks.status == Status.ERROR:
            return True
        # --no-sandbox for one file is no reason to run everybody else's without it.
        is_run_otherwise = is_given and version.sandbox != self._sandbox
        return is_run_otherwise or version.marked_by != self._stamp(version)

    def _stamp(self, version: Version) -> str:
        """The weights matter only where the best of several attempts or notebooks was chosen."""
        assert version.marks and version.hand_in
        had_choice = any(item.depends_on_weights for item in version.marks.items)
        return self._with_weights if had_choice or version.hand_in.notebooks[1:] else self._digest


def _key(entry: Entry, version: Version) -> str:
    return f"{version.content} {entry.student}"
