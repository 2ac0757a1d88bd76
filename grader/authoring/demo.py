"""Makes invented submissions."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from grader.common.decoding import read_toml
from grader.common.errors import Refusal
from grader.definition.cells import answered_by, read_built
from grader.definition.lab import Lab


class _Student(Struct, forbid_unknown_fields=True):
    """An entry in `solutions/demo.toml`."""

    language: Literal["de", "en"] = "en"
    mistakes: tuple[str, ...] = ()
    answers: dict[str, str] = field(default_factory=dict)
    blank: tuple[str, ...] = ()
    cut_off_at: int | None = None


def invented(
    lab: Lab,
    language: str,
    mistakes: Iterable[str] = (),
    handout: Path | None = None,
    /,
    **answers: str | None,
) -> bytes:
    """A solved notebook, but for these mistakes and answers. None leaves an item blank.

    `handout` is that of the lab's edition, if it is not the standard one.
    """
    mistaken = {m.item: m.sources[language] for m in lab.mistakes if m.id in mistakes}
    sources = {
        item: "\n".join(line for line in source.split("\n") if " SOLUTION" not in line)
        for item, source in (lab.master.answers[language] | mistaken | answers).items()
        if source is not None
    }
    notebook = read_built(handout or lab.handout(language))
    for cell in notebook["cells"]:
        cell["source"] = sources.get(answered_by(cell), cell["source"])
    return json.dumps(notebook, ensure_ascii=False, indent=1).encode()


def demo_class(lab: Lab) -> dict[str, bytes]:
    path, items = lab.folder / "solutions" / "demo.toml", tuple(item.id for item in lab.items)
    known = {*items, *(mistake.id for mistake in lab.mistakes)}
    default = {"solved": _Student(), "blank": _Student(blank=items)}
    notebooks = {}
    for name, student in (read_toml(path, dict[str, _Student]) or default).items():
        answers = student.answers | dict.fromkeys(student.blank)
        if unknown := {*answers, *student.mistakes} - known:
            raise Refusal(f"{path}, {name}: the lab has no {min(unknown)}; remove it here too.")
        notebook = invented(lab, student.language, student.mistakes, **answers)
        notebooks[f"{name}.ipynb"] = notebook[: student.cut_off_at]
    return notebooks
