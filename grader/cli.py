"""The command line. Each command imports what it needs, so that `--help` is instant."""

import gc
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from grader.common.errors import Refusal
from grader.common.words import LANGUAGES, printable

if TYPE_CHECKING:
    from grader.definition.lab import Lab

_PLATFORMS = ["plain", "moodle", "ilias", "canvas", "nbgrader"]
_AUDIENCES = ["students", "nbgrader", "browser"]
_EXISTING = click.Path(exists=True, path_type=Path)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_lab_option = click.option(
    "--lab", metavar="DIR", type=_FOLDER, help="A lab's folder. Default: the bundled lab."
)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Refusal, OSError) as error:
            click.echo(printable(f"Error: {error}"), err=True)
            ctx.exit(2 if isinstance(error, Refusal) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="smoothing-lab")
def main() -> None:
    """Hand out and grade a Jupyter lab on forward-backward smoothing."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores go to the workers
    gc.set_threshold(50_000)  # a run makes many objects, and little garbage in cycles
    # Optional for jsonschema, of no use for notebooks, and half the time of importing nbgrader.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up as after Ctrl-C
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]


@main.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=_EXISTING)
@click.option("--out", metavar="DIR", required=True, type=_FOLDER, help="The course's results.")
@click.option("--platform", type=click.Choice(_PLATFORMS), help="Default: told from the names.")
@click.option("--roster", type=_FILE, help="Class list, Moodle worksheet or Canvas gradebook.")
@click.option("--overrides", type=_FILE, multiple=True, help="Table of decisions; repeatable.")
@click.option("--rubric", type=_FILE, help="Other points, limits or course rules.")
@click.option("--uploaded", is_flag=True, help="Mark the last run's upload files as uploaded.")
@click.option("--jobs", metavar="N", type=click.IntRange(1), help="Default: one for each core.")
@click.option("--show-keys", is_flag=True, help="Put solutions and explanations in the feedback.")
@click.option("--sandbox", type=click.Choice(["auto", "linux", "wasm"]), help="Default: auto.")
@click.option("--no-sandbox", is_flag=True, help="Run student code with your own rights.")
@_lab_option
def grade(sandbox: str | None, no_sandbox: bool, **options: Any) -> None:
    """Add notebooks, folders, zips or a platform's download to the results.

    Without a PATH, bring the results up to date.
    """
    from grader import grading
    from grader.runner.launch import Sandbox

    if sandbox and no_sandbox:
        raise Refusal("Give either --sandbox or --no-sandbox.")
    chosen = Sandbox.OFF if no_sandbox else Sandbox(sandbox or Sandbox.AUTO)
    request = grading.Request(sandbox=chosen, **options)
    sys.exit(0 if grading.grade(request) else 1)


@main.command()
@click.argument("folder", metavar="DIR", type=_FOLDER)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def review(folder: Path, port: int, no_browser: bool) -> None:
    """Open the results in the browser, and settle what needs a person."""
    from grader.review.server import serve

    serve(folder, port, open_browser=not no_browser)


@main.command()
@click.option("--out", metavar="DIR", type=_FOLDER, default="smoothing-demo", show_default=True)
@_lab_option
def demo(lab: Path | None, out: Path) -> None:
    """Invent a small class and grade it."""
    from grader import grading
    from grader.authoring.demo import demo_class
    from grader.authoring.files import write_new
    from grader.runner.launch import Sandbox

    notebooks, folder = demo_class(_load(lab)), out / "submissions"
    write_new({folder / name: data for name, data in notebooks.items()})
    request = grading.Request([folder], out, Sandbox.IF_POSSIBLE, lab)
    sys.exit(0 if grading.grade(request) else 1)


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@_lab_option
def rubric(lab: Path | None, file: Path) -> None:
    """Write a copy of the rubric, to edit for your course."""
    from grader.authoring.files import write_new

    write_new({file: _load(lab).rubric_file.data})
    click.echo(f"Edit {file}, and give it to `release` and `grade` as --rubric.")


@main.command()
@_lab_option
def validate(lab: Path | None) -> None:
    """Prove that references, checks and notebooks agree."""
    from grader.authoring.validate import validate

    is_sound = True
    for claim, objections in validate(_load(lab or _lab_here())):
        click.echo("\n       ".join([f"{'FAILED' if objections else 'ok':6} {claim}", *objections]))
        is_sound &= not objections
    sys.exit(0 if is_sound else 1)


@main.command()
@_lab_option
def build(lab: Path | None) -> None:
    """For authors: make a lab's notebooks from its master."""
    from grader.authoring.build import built_notebooks

    for path, text in built_notebooks(_load(lab or _lab_here())).items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8", newline="\n")
        click.echo(f"Wrote {path}")


@main.command()
@click.argument("folder", metavar="DIR", type=_FOLDER)
@click.option("--for", "audience", type=click.Choice(_AUDIENCES), default="students")
@click.option("--lang", type=click.Choice(LANGUAGES), help="Default: both; de for nbgrader.")
@click.option("--rubric", type=_FILE, help="The course's points, title, deadline and editions.")
@click.option("--pyodide", metavar="DIR", type=_FOLDER, help="For the browser. Default: fetched.")
@_lab_option
def release(
    lab: Path | None,
    rubric: Path | None,
    folder: Path,
    audience: str,
    lang: str | None,
    pyodide: Path | None,
) -> None:
    """Write the hand-out, a web site with it, or a ready nbgrader course."""
    from grader.authoring import release

    languages, loaded = [lang] if lang else LANGUAGES, _load(lab, rubric)
    editions = release.editions_to_release(loaded, folder)
    if audience == "nbgrader":
        handouts = [release.release_for_nbgrader(v, k, languages[0]) for k, v in editions.items()]
        for course in editions:
            click.echo(f"{course} is an nbgrader course. It holds the solutions.")
    elif audience == "browser":
        from grader.authoring.site import release_for_browser

        handouts = [release_for_browser(v, k, languages, pyodide) for k, v in editions.items()]
        click.echo(f"Put {folder} on a web server; the pages do not work as local files.")
    else:
        handouts = release.release_for_students(editions, languages)
    remarks = loaded.remarks + [f"Later, give `grade` the same --rubric {rubric}."] * bool(rubric)
    click.echo("\n".join([f"Hand out: {', '.join(map(str, handouts))}", *remarks]))


def _load(folder: Path | None, rubric: Path | None = None) -> "Lab":
    from grader.definition.lab import Lab

    return Lab.load(folder, rubric)


def _lab_here() -> Path | None:
    """An author inside a lab's folder means that lab, and not the installed one."""
    return Path() if Path("solutions", "master.md").exists() else None
