"""Linux confinement: Landlock for files, seccomp for system calls, and resource limits.

The template confines itself once, keeping only what it needs to fork and end children.
Each child then drops those rights too.
"""

import errno
import fcntl
import importlib.util
import os
import resource
import site
import socket
import sys
import sysconfig
import termios
from collections.abc import Iterator
from pathlib import Path

import numpy
import pyseccomp as seccomp
from py_landlock import AccessFs, Landlock

FILE_BYTES = 8 << 20
OPEN_FILES = 64

_SYSTEM = """/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/zoneinfo
    /etc/ld.so.cache /etc/localtime /dev/urandom"""
_HARMLESS = """read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir ftruncate fsync fdatasync unlink unlinkat rename renameat renameat2 mkdir mkdirat
    mmap munmap mremap mprotect madvise brk futex rseq set_robust_list
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait rt_sigsuspend sigaltstack
    restart_syscall pause alarm setitimer nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage sched_yield sched_getaffinity
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    getsockname sendto recvfrom getpid getppid gettid getuid geteuid getgid getegid
    getrandom uname sysinfo exit exit_group"""
_TEMPLATE_ONLY = "kill wait4 recvmsg"
_CLONE_THREAD = 0x10000
_DENY = seccomp.ERRNO(errno.EPERM)


def confine_template(secrets: list[Path], memory_mb: int) -> seccomp.SyscallFilter:
    """Confine this process to the working folder, and return the filter for its children."""
    _restrict_files(secrets)
    _allowed_calls().load()
    for module in (os, numpy):  # on some file systems, Landlock denies what its rules allow
        Path(module.__file__ or "").read_bytes()
    for limit, value in [
        (resource.RLIMIT_AS, (2 * memory_mb + 512) << 20),  # the watchdog enforces the real limit
        (resource.RLIMIT_FSIZE, FILE_BYTES),
        (resource.RLIMIT_NOFILE, OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ]:
        _lower(limit, value)
    child_filter = seccomp.SyscallFilter(seccomp.ALLOW)
    for call in [*_TEMPLATE_ONLY.split(), "seccomp", "prctl"]:
        child_filter.add_rule(_DENY, call)
    child_filter.add_rule(_DENY, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, 0))
    # Root could raise its limits.
    child_filter.add_rule(_DENY, "prlimit64", seccomp.Arg(2, seccomp.NE, 0))
    return child_filter


def confine_child(child_filter: seccomp.SyscallFilter, cpu_seconds: int) -> None:
    _lower(resource.RLIMIT_CPU, cpu_seconds)  # in case the watchdog has died
    child_filter.load()


def _lower(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(limit, (value, value))


def _restrict_files(secrets: list[Path]) -> None:
    stdlib = Path(sysconfig.get_path("stdlib"))
    packages = [Path(p) for p in sys.path if p.endswith(("site-packages", "dist-packages"))]
    # Another installation of this package holds the same solutions.
    others = map(Path, site.getsitepackages([sys.base_prefix]))
    copies = [folder / "grader" for folder in [*packages, *others]]
    hidden = {path.resolve() for path in secrets + copies if path.exists()}
    roots = [stdlib, Path(sys.base_prefix, "lib"), *packages, *map(Path, _SYSTEM.split())]
    holders = {folder for path in hidden for folder in path.parents}
    readable = {part for root in roots for part in _without(root.resolve(), hidden, holders)}

    # A folder that holds a secret cannot be listed any more, so let the importer list it now.
    sys.path[:] = [p for p in sys.path if any(Path(p).is_relative_to(root) for root in roots)]
    importlib.util.find_spec("no_such_module")

    landlock = Landlock(strict=False)
    for path in readable:
        listing = AccessFs.READ_DIR if path.is_dir() else AccessFs(0)
        landlock.add_path_rule(path, access=AccessFs.READ_FILE | listing)
    contents = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
    landlock.add_path_rule(os.devnull, access=contents)
    # Without sub-folders, the scratch folder is quick to measure and sure to be removable.
    entries = AccessFs.READ_DIR | AccessFs.MAKE_REG | AccessFs.REMOVE_FILE
    landlock.add_path_rule(".", access=contents | entries).apply()


def _without(path: Path, hidden: set[Path], holders: set[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder with a secret is replaced by its other entries."""
    if path in hidden or not os.path.exists(path):
        return
    if path not in holders:
        yield path
        return
    for entry in path.iterdir():
        if not entry.is_symlink():
            yield from _without(entry, hidden, holders)


def _allowed_calls() -> seccomp.SyscallFilter:
    calls = seccomp.SyscallFilter(_DENY)
    for call in f"{_HARMLESS} {_TEMPLATE_ONLY} clone seccomp prctl".split():
        calls.add_rule(seccomp.ALLOW, call)
    # A filter cannot see clone3's flags. On this answer the C library uses clone.
    calls.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")

    def allow(call: str, argument: int, *values: int, mask: int = 0xFFFFFFFF) -> None:
        for value in values:
            calls.add_rule(
                seccomp.ALLOW, call, seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value)
            )

    # Before its third version, Landlock lets O_RDONLY | O_TRUNC empty a readable file.
    modes = [os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_WRONLY | os.O_TRUNC, os.O_RDWR | os.O_TRUNC]
    allow("open", 1, *modes, mask=os.O_ACCMODE | os.O_TRUNC)
    allow("openat", 2, *modes, mask=os.O_ACCMODE | os.O_TRUNC)
    # Other commands can direct SIGIO at any process.
    flags = [fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL]
    allow("fcntl", 1, fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, *flags)
    allow("ioctl", 1, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.TCGETS)
    allow("socketpair", 1, socket.SOCK_STREAM, mask=0xF)  # asyncio needs one; it is not a network
    allow("prlimit64", 0, 0)
    return calls
