"""Work through a solved notebook in its folder, with its own checker, and print the seconds of each `kit.check`.

python benchmarks/checks.py NOTEBOOK fork|no-fork PAUSE
"""

import json
import sys
import time
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output


def main(notebook: Path, has_fork: bool, pause: float) -> None:
    """`pause` stands for the time that a student spends on an answer."""
    sys.path.insert(0, f"checker_{notebook.stem}.zip")
    from autograder.engine.execute import executors

    if not has_fork:
        vars(executors)["ForkExecutor"] = vars(executors)["SubprocessExecutor"]
    shell, seconds = InteractiveShell.instance(), []
    for cell in json.loads(notebook.read_bytes())["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] != "code" or "kit.ready" in source or "kit.progress" in source:
            continue
        is_check = source.startswith("kit.check")
        time.sleep(pause if is_check else 0)
        started = time.perf_counter()
        with capture_output() as shown:
            shell.run_cell(source, store_history=True).raise_error()
        if is_check:
            seconds.append(time.perf_counter() - started)
            assert "✓" in shown.outputs[0].data["text/plain"], shown.outputs[0].data["text/plain"]
    shell.user_ns["kit"]._practice.executor.close()  # so that its processes' CPU time is counted
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] == "fork", float(sys.argv[3]))
