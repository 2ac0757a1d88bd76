"""The command line. Each command imports what it needs, so that `--help` is instant."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from grader.common.errors import Refusal
from grader.definition import paths as lab_paths

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Refusal, OSError) as error:
            from grader.common.words import printable

            click.echo(printable(f"Error: {error}"), err=True)
            ctx.exit(2 if isinstance(error, Refusal) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="smoothing-lab")
def main() -> None:
    """Hand out and grade a Jupyter lab on forward-backward smoothing."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores go to the workers
    # Optional for jsonschema, of no use for notebooks, and half the time of importing nbgrader.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up as after Ctrl-C
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]


@main.command()
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, path_type=Path),
)
@click.option("--out", metavar="DIR", required=True, type=_FOLDER, help="Where the results go.")
@click.option("--roster", type=_FILE, help="Class list, Moodle worksheet or Canvas gradebook.")
@click.option("--overrides", type=_FILE, help="Table of student, item, points, comment.")
@click.option("--rubric", type=_FILE, default=lab_paths.RUBRIC, help="Other points or limits.")
@click.option("--jobs", metavar="N", type=click.IntRange(1), help="Default: one for each core.")
@click.option("--show-keys", is_flag=True, help="Put solutions and explanations in the feedback.")
@click.option("--no-sandbox", is_flag=True, help="Run student code with your own rights.")
def grade(rubric: Path, jobs: int | None, no_sandbox: bool, **options: Any) -> None:
    """Grade notebooks, folders, zips or a platform's download."""
    from grader import grading
    from grader.marking.workers import Setup

    setup = Setup(rubric, sandbox=not no_sandbox, jobs=jobs)
    sys.exit(0 if grading.grade(grading.Request(setup=setup, **options)) else 1)


@main.command()
@click.option("--out", metavar="DIR", type=_FOLDER, default="smoothing-demo", show_default=True)
def demo(out: Path) -> None:
    """Invent a small class and grade it."""
    from grader import grading
    from grader.authoring.demo import demo_class
    from grader.marking.workers import Setup

    notebooks = demo_class()
    with tempfile.TemporaryDirectory() as folder:
        for name, data in notebooks.items():
            Path(folder, name).write_bytes(data)
        copies = {f"submissions/{name}": data for name, data in notebooks.items()}
        request = grading.Request([Path(folder)], out, Setup(sandbox=None), also_write=copies)
        sys.exit(0 if grading.grade(request) else 1)


@main.command()
def validate() -> None:
    """Prove that references, checks and notebooks agree."""
    _prefer_this_checkout("validate")
    from grader.authoring import validate

    is_sound = True
    for claim, objections in validate.validate():
        click.echo("\n       ".join([f"{'FAILED' if objections else 'ok':6} {claim}", *objections]))
        is_sound &= not objections
    sys.exit(0 if is_sound else 1)


@main.command()
def build() -> None:
    """Make solutions/ and lab/ from the master."""
    _prefer_this_checkout("build")
    from grader.authoring.build import built_notebooks

    for path, text in built_notebooks().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8", newline="\n")
        click.echo(f"Wrote {path}")


@main.command()
@click.argument("folder", metavar="DIR", type=_FOLDER)
@click.option("--for", "audience", type=click.Choice(["students", "nbgrader"]), default="students")
@click.option(
    "--lang", type=click.Choice(lab_paths.LANGUAGES), help="Default: both; de for nbgrader."
)
def release(folder: Path, audience: str, lang: str | None) -> None:
    """Write the hand-out, or a ready nbgrader course."""
    from grader.authoring.release import release_for_nbgrader, release_for_students

    languages = [lang] if lang else lab_paths.LANGUAGES
    if audience == "nbgrader":
        handouts = [release_for_nbgrader(folder, languages[0])]
        click.echo(f"{folder} is an nbgrader course. It holds the solutions.")
    else:
        handouts = release_for_students(folder, languages)
    click.echo(f"Hand out: {', '.join(map(str, handouts))}")


def _prefer_this_checkout(command: str) -> None:
    """Within a checkout, an installed copy must not build or vouch for its own files instead."""
    is_checkout = (
        Path("solutions", lab_paths.MASTER.name).exists() and Path("grader/cli.py").exists()
    )
    if is_checkout and not lab_paths.ROOT.samefile("."):
        here = os.environ | {"PYTHONPATH": os.getcwd()}
        sys.exit(subprocess.call([sys.executable, "-m", "grader", command], env=here))
