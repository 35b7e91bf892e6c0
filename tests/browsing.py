"""A browser tab that stays on this machine, and a Jupyter server for it to visit."""

import contextlib
import os
import secrets
import socket
import subprocess
import sys
import time
from dataclasses import dataclass, field

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 900}


@dataclass
class Tab:
    page: object
    home: str = "file://"
    outside: list = field(default_factory=list)
    errors: list = field(default_factory=list)

    def route(self, route):
        if route.request.url.startswith(self.home):
            return route.continue_()
        self.outside.append(route.request.url)
        return route.abort()

    def open(self, path, size=DESKTOP):
        self.page.set_viewport_size(size)
        self.page.goto(path.as_uri())
        return self.page

    def assert_inert(self):
        assert not self.page.evaluate("window.planted")
        assert not self.page.locator("#planted, a[href^='javascript:planted']").count()

    def assert_sound(self):
        self.assert_inert()
        assert (self.outside, self.errors) == ([], [])
        assert self.page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")


@contextlib.contextmanager
def new_tab(browser):
    with browser.new_context() as context:
        tab = Tab(context.new_page())
        context.set_default_timeout(60_000)
        context.route("**/*", lambda route: tab.route(route))
        tab.page.on("console", lambda message: message.type == "error" and tab.errors.append(message.text))
        tab.page.on("pageerror", lambda error: tab.errors.append(str(error)))
        yield tab


@contextlib.contextmanager
def jupyter_server(course, program="jupyter_server"):
    """The course, and the address and token of a server in it."""
    folder, token = course.root.parent, secrets.token_hex(16)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = [f"--port={port}", "--ip=127.0.0.1", "--ServerApp.port_retries=0", "--allow-root", "--no-browser"]
    environment = {f"JUPYTER_{kind}_DIR": str(folder / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", program, *options, "--ServerApp.jpserver_extensions=jupyter_lsp=False"],
            cwd=course.root,
            env=os.environ | environment | {"JUPYTER_TOKEN": token},
            stdout=log,
            stderr=log,
        )
    try:
        deadline = time.monotonic() + 300
        while "is running at" not in (text := (folder / "log").read_text()):
            assert server.poll() is None and time.monotonic() < deadline, text
            time.sleep(0.1)
        yield course, f"http://127.0.0.1:{port}/", token
    finally:
        server.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(20)
        server.kill()


def visit(tab, formgrader, path):
    _, home, token = formgrader
    if tab.home != home:
        tab.home = home
        tab.page.goto(f"{home}login?next=/api/status")
        tab.page.fill("#password_input", token)
        tab.page.click("#login_submit")
        tab.page.wait_for_url("**/api/status")
    return tab.page.goto(f"{home}formgrader/{path}", wait_until="networkidle").ok
