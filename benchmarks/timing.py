"""Time a Python command with all the processes that it starts."""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import click
import psutil


@dataclass
class Timing:
    wall: float
    cpu: float
    megabytes: float = 0.0
    """The peak of all its processes' resident memory, added up."""
    output: str = ""

    def __add__(self, other: "Timing") -> "Timing":
        return Timing(self.wall + other.wall, self.cpu + other.cpu, max(self.megabytes, other.megabytes))

    def per_further(self, smaller: "Timing", count: int) -> "Timing":
        return Timing((self.wall - smaller.wall) / count, (self.cpu - smaller.cpu) / count)

    def __str__(self) -> str:
        return f"{self.wall:8.3f} s {self.cpu:8.3f} s CPU"


def _cpu_of_children() -> float:
    return os.times().children_user + os.times().children_system


def timed(folder: Path, *arguments: str, variables: Mapping[str, str] | None = None, memory: bool = False) -> Timing:
    started, cpu, peak = time.perf_counter(), _cpu_of_children(), 0
    with tempfile.TemporaryFile("w+") as log:
        environment = {**os.environ, **(variables or {})}
        process = psutil.Popen([sys.executable, *arguments], cwd=folder, stdout=log, stderr=log, env=environment)
        while memory and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(item.memory_info().rss for item in [process, *process.children(recursive=True)]))
            time.sleep(0.25)
        status = process.wait()
        wall = time.perf_counter() - started
        log.seek(0)
        if status:
            raise click.ClickException(f"{' '.join(arguments)} failed:\n{log.read()[-2000:]}")
        return Timing(wall, _cpu_of_children() - cpu, peak / 2**20, log.read())
