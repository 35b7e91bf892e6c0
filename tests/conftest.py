import os
import shutil
import sysconfig
from pathlib import Path

import filelock
import pytest
from courses import CourseFolder, attnkit
from hypothesis import HealthCheck, settings

os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_log(tmp_path_factory):
    os.environ["ATTNKIT_LOG"] = str(tmp_path_factory.mktemp("log") / "attnkit.log")


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One folder for the whole run, also when several workers share it."""
    folder = tmp_path_factory.getbasetemp()
    return folder.parent if os.environ.get("PYTEST_XDIST_WORKER") else folder


@pytest.fixture(scope="session")
def pristine(shared_folder):
    """A course fresh from `attnkit init`. Read it, or copy it; never change it."""
    root = shared_folder / "pristine"
    with filelock.FileLock(shared_folder / "pristine.lock"):
        if not root.exists():
            attnkit("init", root, cwd=shared_folder)
    return CourseFolder(root)


@pytest.fixture
def course(pristine, tmp_path):
    return pristine.copy_to(tmp_path / "course")


@pytest.fixture(scope="session")
def needs():
    """`needs(found, reason)` skips a test on a machine without something, and fails it in CI."""

    def require(found, reason):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
        return found

    return require


@pytest.fixture(scope="module")
def browser(needs):
    from playwright.sync_api import sync_playwright

    program = needs(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=Path(program), args=["--disable-background-networking"])
