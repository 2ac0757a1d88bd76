"""The preprocessors that turn a reference notebook into a hand-out."""

import ast
from typing import Any

from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import ClearSolutions

from grader.definition.cells import METADATA_KEY
from grader.definition.master import SOLUTION

_PROMPTS = {
    "de": ("Ersetze die nächste Zeile durch deinen Code.", "Trage hier deine Antwort ein."),
    "en": ("Replace the next line with your code.", "Fill in your answer here."),
}


def blank_values(source: str) -> dict[str, Any]:
    """For each name that the source assigns, the shape of its value without the content."""
    return {
        statement.targets[0].id: _blank(statement.value)
        for statement in ast.parse(source).body
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)
    }


def _blank(value: ast.expr) -> Any:
    match value:
        case ast.Dict(keys, values):
            return {ast.literal_eval(k): _blank(v) for k, v in zip(keys, values, strict=True) if k}
        case ast.List():
            return []
        case ast.Constant(str()):
            return ""
    return None


class ClearAnswers(ClearSolutions):  # type: ignore[misc]
    """Leaves a form to fill in where nbgrader's one stub would raise during "Run all"."""

    def preprocess(self, nb: Any, resources: Any) -> Any:
        self.language = nb.metadata[METADATA_KEY]["language"]
        return super().preprocess(nb, resources)

    def preprocess_cell(self, cell: Any, resources: Any, cell_index: int) -> Any:
        write_code, fill_in = _PROMPTS[self.language]
        self.text_stub = f"✏️ {fill_in}"
        if cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("solution"):
            lines = [f"# ✏️ {write_code}", "raise NotImplementedError"]
            # Only a solution that is not indented assigns values; any other is a function's body.
            solution = "\n".join(SOLUTION.findall(cell.source))
            is_manual = cell.metadata.nbgrader.get("grade")
            if (
                not is_manual
                and solution == solution.lstrip()
                and (blanks := blank_values(solution))
            ):
                forms = [f"{name} = {blank!r}".replace("'", '"') for name, blank in blanks.items()]
                lines = [f"# ✏️ {fill_in}", *forms]
            self.code_stub = {"python": "\n".join(lines)}
        return super().preprocess_cell(cell, resources, cell_index)


def preprocessors() -> list[type]:
    """Those of `nbgrader generate_assignment`, in its order."""
    steps = GenerateAssignment().preprocessors
    return [ClearAnswers if step is ClearSolutions else step for step in steps]
