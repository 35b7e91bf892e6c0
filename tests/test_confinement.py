"""What students' code can and cannot reach. Every target is a file, server or process that the test makes."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from courses import FIRST
from sandboxed import LIMITS, function, outcome

from autograder.course.folder import PACKAGE, Course
from autograder.engine.execute import confine
from autograder.engine.execute.fork import ForkExecutor
from autograder.engine.execute.protocol import Stopped
from autograder.engine.execute.subprocesses import SubprocessExecutor


@pytest.fixture(scope="module")
def confined(needs, pristine):
    needs(not confine.missing_protections(), "this system has no Landlock or no libseccomp")
    with ForkExecutor(LIMITS, [pristine.root]) as executor:
        yield executor


def unconfined(body):
    """The control: the same probe in a plain process."""
    source = function(body) + "print(repr(answer()))"
    return subprocess.run([sys.executable, "-S", "-c", source], capture_output=True, text=True, check=True).stdout


def assert_refused(executor, body):
    error = outcome(executor, function(body)).error
    assert error and error.type == "PermissionError"


def stop_reason(executor, body):
    with pytest.raises(Stopped) as stopped:
        outcome(executor, function(body))
    return stopped.value.reason


def wait_for(condition):
    for _ in range(600):
        if found := condition():
            return found
        time.sleep(0.05)
    raise AssertionError("it never happened")


def have_ended(processes):
    def is_alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return not any(map(is_alive, processes))


@pytest.mark.parametrize("name", [f"solutions/{FIRST}/{FIRST}.ipynb", ".attnkit/seed", "gradebook.db", "the package"])
def test_the_course_and_the_kit_cannot_be_read(confined, pristine, name):
    Course(pristine.root).seed  # noqa: B018  (made on first use)
    path = PACKAGE / "exercise.py" if name == "the package" else pristine.root / name
    for probe in (
        f"return len(open({str(path)!r}, 'rb').read(5))",
        f"os.symlink({str(path)!r}, link := os.path.join(FOLDER, 'link'))\nreturn len(open(link, 'rb').read(5))",
    ):
        assert (
            unconfined("import tempfile\nkept = tempfile.TemporaryDirectory()\nFOLDER = kept.name\n" + probe) == "5\n"
        )
        assert_refused(confined, "FOLDER = '.'\n" + probe)


def test_other_submissions_cannot_be_read_or_listed(confined, tmp_path):
    (tmp_path / "other.ipynb").write_text("theirs")
    for probe in (f"return open('{tmp_path}/other.ipynb').read()", f"return os.listdir('{tmp_path}')"):
        assert "the" in unconfined(probe)
        assert_refused(confined, probe)


def test_a_secret_inside_pythons_own_folders_stays_hidden(confined, tmp_path, monkeypatch):
    packages = tmp_path / "site-packages"
    for name in ("library", "kit"):
        (packages / name).mkdir(parents=True)
        (packages / name / "file").write_text(name)
    (packages / "shortcut").symlink_to(packages / "kit")
    monkeypatch.setattr(sys, "path", [*sys.path, str(packages)])
    with ForkExecutor(LIMITS, [packages / "kit"]) as executor:
        assert outcome(executor, function(f"return open('{packages}/library/file').read()")).value == "library"
        for name in ("kit", "shortcut"):
            assert_refused(executor, f"return open('{packages}/{name}/file').read()")


@pytest.mark.parametrize("fork", [True, False])
def test_the_instructors_environment_is_out_of_reach(confined, monkeypatch, fork):
    monkeypatch.setenv("COURSE_MARKER", "made-up")
    own = "return os.environ.get('COURSE_MARKER', 'unset')"
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other,
        (ForkExecutor if fork else SubprocessExecutor)(LIMITS) as executor,
    ):
        theirs = f"return b'made-up' in open('/proc/{other.pid}/environ', 'rb').read()"
        assert (unconfined(own), unconfined(theirs)) == ("'made-up'\n", "True\n")
        assert outcome(executor, function(own)).value == "unset"
        assert_refused(executor, theirs)


@pytest.mark.parametrize(
    "probe",
    [
        "open(path, 'a').write('x')",
        "open(path + '.new', 'w')",
        "os.remove(path)",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.chmod(path, 0o777)",
        "os.utime(path, (0, 0))",
        "os.rename(path, path + '.moved')",
    ],
)
def test_nothing_outside_the_scratch_folder_can_be_changed(confined, tmp_path, probe):
    def state():
        return [(path.name, *(path.stat()[i] for i in (0, 6, 8))) for path in tmp_path.iterdir()]

    (tmp_path / "grades").write_text("kept")
    probe, before = f"path = '{tmp_path}/grades'\n{probe}", state()
    assert_refused(confined, probe)
    assert state() == before
    unconfined(probe)
    assert state() != before


def test_nothing_is_left_for_the_next_student(confined):
    leave = (
        "import numpy\nnumpy.left = os.environ['LEFT'] = 'x'\nopen('note', 'w').write('x')\n"
        "top = os.getcwd()\nfor _ in range(200): os.mkdir('deep'); os.chdir('deep')\nos.chdir(top)\n"
    )
    look = "import numpy\nreturn [len(os.listdir()), hasattr(numpy, 'left'), 'LEFT' in os.environ]"
    assert outcome(confined, function(leave + look)).value == [2, True, True]
    assert outcome(confined, function("os.mkdir('shut', 0)")).error is None
    assert outcome(confined, function(look)).value == [0, False, False]


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_a_loopback_server_cannot_be_reached(confined, kind):
    with socket.socket(type=getattr(socket, kind)) as server:
        server.bind(("127.0.0.1", 0))
        if kind == "SOCK_STREAM":
            server.listen()
        server.setblocking(False)
        receive = (lambda: server.accept()[0].close()) if kind == "SOCK_STREAM" else lambda: server.recv(1)
        probe = f"s = socket.socket(type=socket.{kind})\ns.connect({server.getsockname()})\ns.send(b'x')"
        assert_refused(confined, probe)
        with pytest.raises(BlockingIOError):
            receive()
        unconfined(probe)
        receive()


def test_another_process_cannot_be_signalled(confined):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        probe = f"os.kill({other.pid}, signal.SIGTERM)"
        assert_refused(confined, probe)
        assert other.poll() is None
        unconfined(probe)
        assert other.wait() == -signal.SIGTERM


@pytest.mark.parametrize(
    "probe", ["os.fork() or os._exit(0)", "subprocess.run(['true'])", "os.execv('/bin/true', ['true'])"]
)
def test_no_process_can_be_started(confined, probe):
    unconfined(probe)
    assert_refused(confined, probe)


def test_an_answer_may_use_threads_files_and_the_standard_library(confined):
    body = (
        "import decimal, tempfile, concurrent.futures as futures\n"
        "with tempfile.TemporaryFile() as file, futures.ThreadPoolExecutor() as pool:\n"
        "    return pool.submit(file.write, b'abc').result()"
    )
    assert outcome(confined, function(body)).value == 3


FLOOD = """while True:
    for descriptor in range(3, 20):
        try: os.write(descriptor, bytes(10**5))
        except OSError: pass"""


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("while True: time.sleep(0.01)", "time"),
        ("threading.Event().wait()", "time"),
        ("signal.setitimer(signal.ITIMER_PROF, 0)\nwhile True: pass", "time"),
        ("kept = []\nwhile True: kept.append([bytes(1000)])", "memory"),
        (FLOOD, "result"),
    ],
)
def test_a_runaway_is_stopped_and_the_next_answer_runs(confined, body, reason):
    assert stop_reason(confined, body) == reason
    assert outcome(confined, function("return 1")).value == 1


def test_slow_scratch_lines_do_not_use_up_the_functions_time(confined):
    spend = "import time\ndef spend():\n    end = time.process_time() + 0.3\n    while time.process_time() < end: pass"
    assert outcome(confined, spend, "T = spend()", "def answer():\n    spend()\n    return [T]").value == [None]


def test_waiting_for_a_cpu_is_not_charged(confined):
    """The answer shares one core with ten busy processes, until well past its limit by the clock."""
    core = {min(os.sched_getaffinity(0))}
    with ForkExecutor(replace(LIMITS, seconds=0.3)) as executor, contextlib.ExitStack() as rivals:
        os.sched_setaffinity(executor._receive_child()[0], core)
        for _ in range(10):
            rival = rivals.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True))
            rivals.callback(rival.kill)
            os.sched_setaffinity(rival.pid, core)
        body = "end = time.monotonic() + 1.6\nwhile time.monotonic() < end: pass\nreturn 1"
        assert outcome(executor, function(body)).value == 1


HOLDER = """
from sandboxed import LIMITS, function, outcome
from dataclasses import replace
from autograder.engine.execute.fork import ForkExecutor
from autograder.engine.execute.subprocesses import SubprocessExecutor
executor = (ForkExecutor if {fork} else SubprocessExecutor)(replace(LIMITS, seconds=100))
outcome(executor, function("open('begun', 'w').close()\\ntime.sleep(100)"))
"""


@pytest.mark.parametrize("fork", [True, False])
def test_no_process_outlives_a_killed_grader(confined, tmp_path, fork):
    environment = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": str(Path(__file__).parent)}
    with subprocess.Popen([sys.executable, "-c", HOLDER.format(fork=fork)], env=environment) as grader:
        try:
            wait_for(lambda: list(tmp_path.glob("*/begun")))
            started = psutil.Process(grader.pid).children(recursive=True)
        finally:
            grader.kill()
    assert len(started) == 2  # with the warm process, or a spare interpreter
    wait_for(lambda: have_ended(started))


def test_closing_leaves_no_process_and_no_folder(confined):
    before = set(psutil.Process().children(recursive=True))
    with ForkExecutor(LIMITS) as executor:
        body = "threading.Thread(target=time.sleep, args=[100]).start()\nreturn os.getcwd()"
        scratch = outcome(executor, function(body)).value
        started = set(psutil.Process().children(recursive=True)) - before
    assert started and have_ended(started)
    assert not Path(scratch).exists()


def test_missing_protections_are_said_and_can_be_made_an_error(course, monkeypatch):
    monkeypatch.setattr(confine, "missing_protections", lambda: ["files", "network"])
    course.submit("s", course.answered())
    course.set("limits.require_confinement", True)
    refusal = course.attnkit("grade", FIRST, status=2)
    assert "it could read and write your files, use the network" in refusal
    assert "require_confinement" in refusal
    assert not (course.root / "autograded").exists()
    course.set("limits.require_confinement", False)
    assert "cannot fully confine" in course.attnkit("grade", FIRST)
    assert course.scores("s")["softmax"] == 4


@pytest.mark.parametrize(
    ("platform", "has_landlock", "has_seccomp", "missing"),
    [
        ("darwin", False, False, ["files", "network", "processes", "memory"]),
        ("linux", False, True, ["files"]),
        ("linux", True, False, ["network", "processes"]),
    ],
)
def test_each_absent_mechanism_is_named(monkeypatch, platform, has_landlock, has_seccomp, missing):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(confine, "_landlock_abi", lambda: has_landlock)
        patch.setattr(confine, "_libseccomp", lambda: has_seccomp)
        found = confine.missing_protections()
    assert found == missing
