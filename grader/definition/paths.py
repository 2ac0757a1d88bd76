"""Where the lab's own files are: beside the package in a checkout, inside it in a wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
CHECKS = PACKAGE / "checks"
RUBRIC = ROOT / "rubric.yaml"
SOLUTIONS = ROOT / "solutions"
HANDOUTS = ROOT / "lab"
MASTER = SOLUTIONS / "master.md"
MISTAKES = SOLUTIONS / "mistakes.toml"

ASSIGNMENT = "smoothing"
LANGUAGES = ("de", "en")
METADATA_KEY = "smoothing_lab"


def notebook_name(language: str) -> str:
    return f"{ASSIGNMENT}_{language}.ipynb"
