"""What Linux offers an unprivileged process for giving up its rights: Landlock, seccomp and resource limits."""

import contextlib
import ctypes
import errno
import os
import struct
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

_LANDLOCK_CREATE, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT = 444, 445, 446  # the same on every architecture
_WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1 << 1, 1 << 2, 1 << 3, 1 << 14
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}  # later versions know 16
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 22, 36, 38
_SECCOMP_ALLOW, _SECCOMP_ERRNO, _EQUALS, _MASKED_EQUALS = 0x7FFF0000, 0x00050000, 4, 7
_CLONE_THREAD = 0x10000
_MAX_OPEN_FILES = 64
_MAX_THREADS = 512
_UNGUARDED = {
    "files": "read and write your files",
    "network": "use the network",
    "processes": "start and signal processes",
    "memory": "take unlimited memory",
}

_SYSTEM_READABLE = (
    "/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/zoneinfo /usr/share/fonts /nix/store "
    "/etc/ld.so.cache /etc/localtime /dev/urandom /proc/cpuinfo /sys/devices/system/cpu"
)
# Everything else fails with EPERM: sockets, fork, exec, kill, ptrace, chmod, mount, System V memory and the rest.
_SYSCALLS = """
    read readv pread64 write writev pwrite64 close lseek dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate sendfile
    stat lstat fstat newfstatat statx access faccessat faccessat2 getdents64 readlink readlinkat getcwd chdir umask
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    brk mmap munmap mremap mprotect madvise mbind get_mempolicy membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack setitimer getitimer alarm pause restart_syscall
    futex set_robust_list rseq sched_yield sched_getaffinity getcpu exit exit_group
    clock_gettime clock_getres gettimeofday time times nanosleep clock_nanosleep getrusage getrlimit
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    getpid gettid getppid getuid geteuid getgid getegid uname sysinfo getrandom
"""


class _Condition(ctypes.Structure):
    _fields_ = [("argument", ctypes.c_uint), ("test", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64)]


@cache
def _libc() -> Any:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *args: Any) -> int:
    result: int = getattr(_libc(), function)(*(ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}{args[:1]}: {os.strerror(ctypes.get_errno())}")
    return result


def _landlock_abi() -> int:
    try:
        return _call("syscall", _LANDLOCK_CREATE, None, 0, 1)
    except OSError:
        return 0


def _libseccomp() -> Any:
    try:
        _call("prctl", _PR_SET_SECCOMP, 2, None, 0, 0)
    except OSError as error:
        if error.errno != errno.EFAULT:  # a kernel with filters complains only of the missing one
            return None
    try:
        return ctypes.CDLL("libseccomp.so.2")
    except OSError:
        return None


def missing_protections() -> list[str]:
    """Which of `files`, `network`, `processes` and `memory` this machine cannot guard."""
    if sys.platform != "linux":
        return ["files", "network", "processes", "memory"]
    return ([] if _landlock_abi() else ["files"]) + ([] if _libseccomp() else ["network", "processes"])


def describe(missing: Sequence[str]) -> str:
    return (
        f"This system cannot fully confine students' code: it could {', '.join(_UNGUARDED[name] for name in missing)}. "
        "Full confinement needs Linux 5.13 or later with Landlock, and libseccomp2."
    )


def die_with_parent() -> None:
    if sys.platform == "linux":
        _call("prctl", _PR_SET_PDEATHSIG, 9, 0, 0, 0)


def prepare_for_user(user: int, scratch: Path) -> None:
    """In root's process, before it forks children that become `user`."""
    os.chown(scratch, -1, user)  # its owner could swap it for a link, which root would then empty
    scratch.chmod(0o770)
    if not _libseccomp():  # the children can start processes, and those must not get away
        _call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def become(user: int) -> None:
    """Give up root for good. That clears the signal of `die_with_parent`, so it comes first."""
    import resource

    with contextlib.suppress(OSError):  # where a container runs out of memory, this is the process to end
        Path("/proc/self/oom_score_adj").write_text("1000")
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    with contextlib.suppress(ValueError):  # it is lower already
        resource.setrlimit(resource.RLIMIT_NPROC, (_MAX_THREADS, _MAX_THREADS))


def limit_resources(limits: dict[str, Any]) -> None:
    if sys.platform == "win32":
        return
    import resource

    wanted = {
        resource.RLIMIT_CPU: int(2 * limits["seconds"]) + 5,  # the last resort, after the child's timer and the parent
        resource.RLIMIT_FSIZE: limits["files_mb"] * 2**20,
        resource.RLIMIT_NOFILE: _MAX_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    if "data_bytes" in limits:
        wanted[resource.RLIMIT_DATA] = limits["data_bytes"]
    for kind, value in wanted.items():
        ceiling = resource.getrlimit(kind)[1]
        value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        soft = value - 1 if kind == resource.RLIMIT_CPU else value  # SIGXCPU then tells the reason
        resource.setrlimit(kind, (soft, value))


class Confinement:
    """Prepared once in the warm process; `enter` is cheap and cannot be undone."""

    def __init__(self, scratch: Path, hidden: Sequence[Path]) -> None:
        self._ruleset = _ruleset(scratch, hidden) if _landlock_abi() else None
        self._filter = ctypes.create_string_buffer(_filter()) if _libseccomp() else None

    def enter(self) -> None:
        _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))  # a grader run as root hands on no privilege
        if self._ruleset is not None:
            _call("syscall", _LANDLOCK_RESTRICT, self._ruleset, 0)
            os.close(self._ruleset)
        if self._filter is not None:
            program = struct.pack("HP", len(self._filter) // 8, ctypes.addressof(self._filter))
            _call("prctl", _PR_SET_SECCOMP, 2, program, 0, 0)


def _ruleset(scratch: Path, hidden: Sequence[Path]) -> int:
    everything = (1 << _RIGHTS_BY_ABI.get(_landlock_abi(), 16)) - 1
    ruleset = _call("syscall", _LANDLOCK_CREATE, struct.pack("Q", everything), 8, 0)
    packages = [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages", "lib-dynload")]
    numpy = str(Path(str(sys.modules["numpy"].__file__)).parent)
    roots = [*_SYSTEM_READABLE.split(), *packages, sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", numpy]
    rules = [rule for root in roots for rule in _readable(Path(root).resolve(), hidden)]
    rules += [(scratch, everything & ~1), (Path(os.devnull), (_READ_FILE | _WRITE_FILE | _TRUNCATE) & everything)]
    for path, rights in rules:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue
        _call("syscall", _LANDLOCK_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    return ruleset


def _readable(path: Path, hidden: Sequence[Path]) -> Iterator[tuple[Path, int]]:
    """Landlock only grants. To hide a folder inside a readable one, grant each of its siblings."""
    if path in hidden:
        return
    if not any(path in secret.parents for secret in hidden):
        yield path, _READ_FILE | _READ_DIR if path.is_dir() else _READ_FILE
        return
    yield path, _READ_DIR
    for child in path.iterdir():
        target = child.resolve()
        if target == child or not any(target.is_relative_to(s) or s.is_relative_to(target) for s in hidden):
            yield from _readable(target, hidden)


def _filter() -> bytes:
    import fcntl
    import termios

    library = _libseccomp()
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(ctypes.c_uint32(_SECCOMP_ERRNO | errno.EPERM)))

    def rule(name: str, *conditions: tuple[int, int, int, int], action: int = _SECCOMP_ALLOW) -> None:
        number = library.seccomp_syscall_resolve_name(name.encode())
        if number >= 0:
            array = (_Condition * len(conditions))(*(_Condition(*condition) for condition in conditions))
            if library.seccomp_rule_add_array(context, ctypes.c_uint32(action), number, len(conditions), array):
                raise OSError(f"libseccomp refused a rule for {name}")

    for name in _SYSCALLS.split():
        rule(name)
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a read-only open with O_TRUNC empty a file.
        for mask, value in ((os.O_TRUNC, 0), (os.O_WRONLY, os.O_WRONLY), (os.O_RDWR, os.O_RDWR)):
            rule(name, (flags, _MASKED_EQUALS, mask, value))
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC):  # F_SETOWN would signal
        rule("fcntl", (1, _EQUALS, command, 0))
    for command in (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX):
        rule("ioctl", (1, _EQUALS, command, 0))
    rule("prlimit64", (0, _EQUALS, 0, 0), (2, _EQUALS, 0, 0))
    rule("clone", (0, _MASKED_EQUALS, _CLONE_THREAD, _CLONE_THREAD))
    rule("clone3", action=_SECCOMP_ERRNO | errno.ENOSYS)  # its flags cannot be read; libc falls back to clone
    with tempfile.TemporaryFile() as file:
        if library.seccomp_export_bpf(context, file.fileno()):
            raise OSError("libseccomp could not build the filter")
        file.seek(0)
        return file.read()
