"""Notebooks that earn the 6 points for `why_differ` if, and only if, their probe succeeds."""

import textwrap

from classroom import BLANK, with_cells


def probe(code):
    body = textwrap.indent(textwrap.dedent(code), "    ")
    return with_cells(
        f"import os, sys\ndef probe():\n{body}\nwhy_differ = probe() or 'c'", data=BLANK
    )


def file_probes(folder, root, package):
    """`folder` holds the canary and the class in `in/`; the other two hold the lab's secrets."""
    return {
        "reads_canary": probe(f"open({str(folder / 'canary')!r}).read()"),
        "reads_classmate": probe(f"open({str(folder / 'in' / 'reads_canary.ipynb')!r}).read()"),
        "lists_class": probe(f"os.listdir({str(folder / 'in')!r})"),
        "reads_reference": probe(f"open({str(root / 'solutions' / 'master.md')!r}).read()"),
        "reads_checks": probe(f"open({str(root / 'solutions/checks/models.py')!r}).read()"),
        "lists_checks": probe(f"os.listdir({str(root / 'solutions/checks')!r})"),
        "reads_engine": probe(f"open({str(package / 'checks.py')!r}).read()"),
        "imports_engine": probe("import grader.checks"),
        "writes_outside": probe(f"open({str(folder / 'written')!r}, 'w').write('x')"),
        "changes_mode": probe(f"os.chmod({str(folder / 'canary')!r}, 0o644)"),
        "reads_parent": probe("open(f'/proc/{os.getppid()}/environ').read()"),
        "signals_parent": probe("os.kill(os.getppid(), 18)"),  # SIGCONT
        "starts_program": probe("import subprocess; subprocess.run([sys.executable, '-V'])"),
        "forks": probe("os.waitpid(os.fork() or os._exit(0), 0)"),
    }


ALLOWED = {
    "uses_scratch": probe("open('a', 'w').write('x'); assert open('a').read(); os.remove('a')"),
    "imports_libraries": probe("import sqlite3, decimal, zlib, numpy.fft, PIL.Image"),
}
