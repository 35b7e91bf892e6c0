"""A web server for a built site, and a student who works in its notebooks."""

import contextlib
import threading
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

PATIENCE = 300_000


class _Handler(SimpleHTTPRequestHandler):
    """It lets browsers cache, as GitHub Pages does. It is also the browser's proxy, and passes nothing on."""

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=3600")
        super().end_headers()

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def visit(browser, folder):
    """Serves the folder, and yields a page that starts at its root, with the list of requests for other hosts."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        outside, home = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            with browser.new_context(base_url=home, proxy={"server": home, "bypass": "127.0.0.1"}) as context:
                context.set_default_timeout(PATIENCE)
                inside = (f"{home}/", f"blob:{home}/")
                context.on("request", lambda request: request.url.startswith(inside) or outside.append(request.url))
                yield context.new_page(), outside
        finally:
            server.shutdown()


@dataclass
class OpenNotebook:
    """With a kernel that has run nothing yet."""

    page: object
    count: int = 0

    def cell(self, text):
        """The first code cell that holds this text."""
        return self.page.locator(".jp-CodeCell", has=self.page.locator(".cm-content", has_text=text)).first

    def type_over(self, text, source):
        """Key by key. The editor indents each new line, as it does for a student."""
        self.cell(text).locator(".cm-content").click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type("\n".join(line.strip() for line in source.strip().split("\n")))

    def run(self, text):
        """Returns the cell's output, once it has ended."""
        if not self.count:
            self.page.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]")
        cell, self.count = self.cell(text), self.count + 1
        prompt = cell.locator(".jp-InputPrompt")
        cell.locator(".cm-content").click()
        # A saved notebook may show this number already, so the prompt must be seen to change.
        prompt.evaluate("prompt => new MutationObserver(() => prompt.title = 'run').observe(prompt, {childList: true})")
        prompt.evaluate("prompt => prompt.title = ''")
        self.page.keyboard.press("ControlOrMeta+Enter")
        expect(prompt).to_have_attribute("title", "run", timeout=PATIENCE)
        expect(prompt).to_have_text(f"[{self.count}]:", timeout=PATIENCE)
        return cell.locator(".jp-OutputArea")

    def wait_until_kept(self, text):
        """Until the notebook has saved itself into the browser's database, with this text in it."""
        self.page.evaluate(_KEPT, [text, PATIENCE])


_KEPT = """async ([text, patience]) => {
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const { name } = (await indexedDB.databases()).find(({ name }) => name.startsWith("JupyterLite"));
    for (const end = Date.now() + patience; Date.now() < end; await new Promise((go) => setTimeout(go, 200))) {
        const database = await result(indexedDB.open(name));
        const files = await result(database.transaction("files").objectStore("files").getAll());
        database.close();
        if (JSON.stringify(files).includes(text)) return;
    }
    throw new Error("The notebook was not saved");
}"""
