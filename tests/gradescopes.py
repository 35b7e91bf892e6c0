"""A stand-in for Gradescope: its folders, a Python that has only NumPy, a kernel that lacks things, and a sanitiser."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from dataclasses import dataclass
from html import escape
from html.parser import HTMLParser
from pathlib import Path

import numpy as np

# A container's own filter is how Landlock and seccomp come to be missing, so the kit needs no switch for this.
_WITHOUT = """import ctypes, errno, os, sys
library = ctypes.CDLL("libseccomp.so.2")
library.seccomp_init.restype = ctypes.c_void_p
context = ctypes.c_void_p(library.seccomp_init(0x7FFF0000))
for name in sys.argv[1].split():
    number = library.seccomp_syscall_resolve_name(b"prctl" if name == "seccomp" else name.encode())
    set_seccomp = (ctypes.c_uint32 * 6)(0, 4, 22, 0, 0, 0)
    assert not library.seccomp_rule_add_array(context, 0x50000 | errno.ENOSYS, number, name == "seccomp", set_seccomp)
assert not library.seccomp_load(context)
os.execvp(sys.argv[2], sys.argv[2:])"""
LANDLOCK, SECCOMP, SETUID = "landlock_create_ruleset", "seccomp", "setuid setreuid setresuid"


def bare_python(folder):
    """A copy, since a virtual environment's Python may lie where only its owner can read it. Returns its `bin`."""

    def link(source, target):
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)

    stdlib, numpy = Path(sysconfig.get_path("stdlib")), Path(np.__file__).parent
    library = folder / sys.platlibdir / stdlib.name
    left_out = shutil.ignore_patterns("*-packages", "sitecustomize.py", "test", "tests", "config-*", "*.opt-?.pyc")
    shutil.copytree(stdlib, library, ignore=left_out, copy_function=link)
    for part in filter(Path.exists, (numpy, numpy.with_name("numpy.libs"))):
        shutil.copytree(part, library / part.name, ignore=left_out, copy_function=link)
    (folder / "bin").mkdir()
    shutil.copy2(Path(sys.executable).resolve(), folder / "bin" / "python3")
    for shared in stdlib.parent.glob("*.so*") if sys.base_prefix != "/usr" else ():
        if shared.is_file():
            link(shared.resolve(), library.parent / shared.name)
    return folder / "bin"


@dataclass
class Gradescope:
    root: Path
    python: Path

    def unpack(self, archive):
        with zipfile.ZipFile(archive) as reader:
            for entry in reader.infolist():
                path = Path(reader.extract(entry, self.root / "source"))
                path.chmod(0o755 if entry.external_attr >> 16 & 0o100 else 0o644)
        shutil.copy(self.root / "source" / "run_autograder", self.root)
        (self.root / "results").mkdir()
        return self

    def upload(self, files):
        """Notebooks or bytes, by path, in place of what was there."""
        shutil.rmtree(self.root / "submission", ignore_errors=True)
        (self.root / "submission").mkdir()
        for name, content in files.items():
            path = self.root / "submission" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return self

    @property
    def environment(self):
        return {"PATH": f"{self.python}:/usr/bin:/bin", "AUTOGRADER_ROOT": str(self.root), "OPENBLAS_NUM_THREADS": "1"}

    def run(self, *without, status=0, through=(), **options):
        """What it printed. `without` are the system calls that fail."""
        command = [*through, self.root / "run_autograder"]
        if without:
            command = ["python3", "-c", _WITHOUT, " ".join(without), *command]
        done = subprocess.run(
            command, cwd=self.root, env=self.environment, capture_output=True, encoding="utf-8", timeout=600, **options
        )
        printed = done.stdout + done.stderr
        assert done.returncode == status, printed
        assert self.path.exists() == (status == 0)
        return printed

    @property
    def path(self):
        return self.root / "results" / "results.json"

    @property
    def results(self):
        return json.loads(self.path.read_bytes())

    @property
    def tests(self):
        return {test["name"]: test for test in self.results["tests"]}

    @property
    def scores(self):
        return {name: test["score"] for name, test in self.tests.items()}


class Sanitised(HTMLParser):
    """Keeps a few tags and no attribute."""

    TAGS = {"p", "br", "strong", "code", "pre", "ul", "li", "blockquote"}

    def __init__(self, source):
        super().__init__()
        self.html, self.text, self.dropped = "", "", []
        self.feed(source)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.dropped += attributes + [tag] * (tag not in self.TAGS)
        self.html += f"<{tag}>" * (tag in self.TAGS)

    def handle_endtag(self, tag):
        self.html += f"</{tag}>" * (tag in self.TAGS)

    def handle_data(self, data):
        self.html += escape(data)
        self.text += data
