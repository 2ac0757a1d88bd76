"""Sorts the files of plain folders and zips by student."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import chain, count, takewhile

from msgspec import field

from grader.definition.lab import Lab
from grader.intake.files import File
from grader.intake.names import essence, is_generic, likeness, own_name, stem
from grader.records.hand_ins import Sender, Timing


class Submission(Sender, kw_only=True):
    """One student's files, as they were found."""

    files: list[File] = field(default_factory=list)
    timing: Timing | None = None
    origin: tuple[str, ...] = ()  # the folders above it, unless a platform says whose it is
    reasons: list[str] = field(default_factory=list)  # to doubt whose it is


def wrapper_depth(files: Sequence[File]) -> int:
    """How many folders there are above the first place where the files part ways."""
    levels = zip(*(file.parts[:-1] for file in files), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def class_depth(files: Sequence[File], lab: Lab) -> int:
    """How many folders only wrap the class: none if they hold one student's copies and data."""
    depth = wrapper_depth(files)
    entries = by_entry(files, depth)
    with_work = {
        essence(entry.student)
        for entry in entries
        if any(file.is_notebook or file.is_zip for file in entry.files)
        and not is_generic(entry.student, lab)
    }
    are_folders = all(len(file.parts) > depth + 1 for file in files)
    return depth if len(with_work) > 1 or (are_folders and len(entries) > 1) else 0


def by_entry(
    files: Sequence[File], depth: int = 0, origin: tuple[str, ...] = ()
) -> list[Submission]:
    """Each entry at that depth is one student."""
    entries = defaultdict(list)
    for file in files:
        name = file.parts[depth]
        is_folder = len(file.parts) > depth + 1 and not name.lower().endswith(".zip")
        entries[name if is_folder else stem(name)].append(file)
    return [
        Submission(student=student, files=own, origin=origin) for student, own in entries.items()
    ]


def tell_apart(submissions: list[Submission], lab: Lab) -> None:
    """Give each its own id, and a reason for review where two may be the same person."""
    sharing = Counter(submission.origin for submission in submissions)
    namesakes = defaultdict(list)
    for each in submissions:
        namesakes[each.student].append(each)
    for group in [group for group in namesakes.values() if group[1:]]:
        plain = [submission for submission in group if submission.origin]
        # Upwards to the first folder that differs: ada/smoothing/lab.ipynb is ada.
        levels = range(1, min((len(each.origin) for each in plain), default=0) + 1)
        up = next((n for n in levels if len({s.origin[-n] for s in plain}) == len(plain)), 1)
        for each in plain:
            is_folders = sharing[each.origin] == 1 and is_generic(each.student, lab)
            each.student = each.origin[-up] + ("" if is_folders else f"/{each.student}")
    names = {id(each): likenesses(each, lab) for each in submissions}
    owners = defaultdict(list)
    for each in submissions:
        owners[likeness(own_name(each.student), lab)].append(each)
    seen: set[str] = set()
    for each in submissions:
        each.student = free_id(each.student, seen)
        seen.add(each.student)
    alike: dict[int, dict[str, None]] = defaultdict(dict)
    for each in submissions:
        for other in [o for name in names[id(each)] for o in owners[name][:6] if o is not each]:
            alike[id(each)][other.student] = alike[id(other)][each.student] = None
    for each in submissions:
        each.reasons += may_be_the_same(list(alike[id(each)]))


def free_id(wanted: str, taken: Container[str]) -> str:
    numbered = (f"{wanted} ({n})" for n in count(2))
    return next(each for each in chain([wanted], numbered) if each not in taken)


def may_be_the_same(others: Sequence[str]) -> list[str]:
    return [f"May be the same student as {', '.join(others[:5])}."] if others else []


def likenesses(submission: Submission, lab: Lab) -> list[tuple[str, ...]]:
    """Whose it may be by its names: late/ada.ipynb may be ada's. A platform leaves no doubt."""
    inner = (stem(file.parts[-1]) for file in submission.files if file.is_notebook)
    names = [own_name(submission.student), *(n for n in inner if not is_generic(n, lab))]
    return [likeness(name, lab) for name in dict.fromkeys(names) if submission.origin]
