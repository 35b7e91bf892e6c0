"""What the check says in a live kernel is true of the file that is handed in."""

import re
import shutil
import time

import nbformat
import pytest
from courses import FIRST, NO_KEEPDIMS, right_answers
from fault_table import WRONG
from grades import graded, lost
from habits import HABITS
from live_kernels import working_on
from test_own_earlier_work import (
    CALLS_ONE_HOT,
    CALLS_THE_WRAPPER,
    DECODER,
    ENCODER,
    EXTENDED,
    SECOND,
    SWAP_MODULE,
    TOOLS,
    TRAINING,
    USES_HELPER,
    WRAPPERS,
    merging_with,
    with_helper,
    with_tools,
)

RIGHT = right_answers()
HAND_IN = "and hand it in"


@pytest.fixture
def home(pristine, tmp_path):
    return shutil.copytree(pristine.root / "assignments", tmp_path / "home")


def save(home, notebook, suffix=""):
    name = notebook.metadata.attnkit.assignment
    nbformat.write(notebook, home / name / f"{name}{suffix}.ipynb")


def test_out_of_order_edits_are_named_and_agree_with_the_saved_files_grade(pristine, home):
    with working_on(home, FIRST) as student:

        def says(difference, costs):
            """The kernel passes everything throughout."""
            told = student.progress()
            assert "6 of 6 exercises pass the practice cases" in told and difference in told
            assert set(lost(graded(pristine, nbformat.read(student.path, 4)))) == set(costs)
            assert (HAND_IN in told) == (not costs)
            named = told.partition("kernel alone:")[2].partition("\n")[0]
            assert set(re.findall(r"`(\w+)`", named)) == set(costs)

        student.answer(**RIGHT)
        says("Unsaved: the file lacks your latest `softmax`", RIGHT)
        student.save()
        says(f"In the saved file, {FIRST}.ipynb, 6 of 6 pass.", [])

        imports = student.add("import math", after="setup")
        student.answer(attention_scores=RIGHT["attention_scores"].replace("np.sqrt", "math.sqrt"))
        student.notebook.cells.remove(imports)
        student.save()
        says("`math` exists only in the kernel", ["attention_scores"])
        student.answer(attention_scores=RIGHT["attention_scores"])

        student.edit("softmax", NO_KEEPDIMS)
        student.save()
        says("a version of `softmax` that was never run", ["softmax"])

        student.answer(softmax="ONE = 1\n" + RIGHT["softmax"].replace("):\n", "):\n    x = x * ONE\n", 1))
        later = student.add("ONE = 2")
        student.run("softmax")
        student.save()
        says("The global `ONE` is changed further down", [])

        later.source = WRONG
        student.save()
        says("a second definition of `softmax`", [])

        student.notebook.cells.remove(later)
        student.edit("causal_mask", "def causal_mask(n:\n    pass")
        student.save()
        says("a syntax error in `causal_mask`", ["causal_mask"])

        student.answer(**RIGHT)
        first, attaching = HABITS["attached-method"]("softmax", RIGHT["softmax"])
        student.answer(softmax=first)
        student.notebook.cells.remove(student.add(attaching))
        student.save()
        says("△ softmax: passed in the kernel only", ["softmax"])


def test_restarts_helpers_reused_names_and_interrupts(home):
    with working_on(home, FIRST) as student:
        student.run("softmax")
        assert "not attempted yet" in student.check("softmax")
        student.answer(**RIGHT)
        student.edit("softmax", "def softmax(x, axis=-1):\n    return helper(x, axis)")
        student.add(RIGHT["softmax"].replace("def softmax", "def helper"))
        student.save()
        student.restart()
        assert "run your answer cells again" in student.check("softmax")
        student.run("attention")
        assert "This kernel has not run your `softmax`" in student.check("attention")
        student.run("softmax")
        assert "`helper` is defined in a cell that this kernel has not run" in student.check("softmax")

        student.answer(**RIGHT)
        ready = 'print(kit.ready("self_attention"))'
        assert student.kernel.run(ready).strip() == "True"
        student.kernel.run("causal_mask = causal_mask(3)")
        assert "does not hold your `causal_mask`" in student.check("causal_mask")
        told = student.kernel.run(ready)
        assert "no longer holds your function `causal_mask`" in told and "False" in told

        student.answer(softmax="def softmax(x, axis=-1):\n    while True: pass")
        client = student.kernel.client
        client.execute('kit.check("softmax")')
        while client.get_iopub_msg(timeout=60)["msg_type"] != "execute_input":
            pass
        time.sleep(1.5)
        student.kernel.manager.interrupt_kernel()
        assert client.get_iopub_msg(timeout=60)["content"]["text"].startswith("The check was interrupted.")
        assert client.get_shell_msg(timeout=60)["content"]["status"] == "ok"
        student.answer(softmax=RIGHT["softmax"])
        assert "✓ softmax" in student.check("softmax")


def test_the_root_of_a_fault_is_named_and_a_mended_file_counts_at_once(pristine, home):
    for name in (SECOND, "03_position"):
        save(home, pristine.answered(name))
    save(home, pristine.answered(softmax=NO_KEEPDIMS))
    save(home, pristine.answered(), "-Copy1")
    path = f"../{FIRST}/{FIRST}.ipynb"
    with working_on(home, ENCODER) as student:
        assert f"{path} was used, and not `../{FIRST}/{FIRST}-Copy1.ipynb`" in student.greeting
        student.answer(**right_answers(ENCODER))
        told = student.check("encoder_layer")
        assert "builds on `softmax`, which" in told and f"Your `softmax` is in {path}" in told
        assert "multi_head_attention" not in told

        (home / FIRST / f"{FIRST}-Copy1.ipynb").unlink()
        save(home, pristine.answered(softmax="def softmax(x:\n    pass"))
        told = student.check("encoder_layer")
        assert f"In {path}, line 1 of the cell with `softmax` has a syntax error" in told and "not found" not in told

        student.add(RIGHT["softmax"], after="setup")
        student.run("setup")
        assert "✓ encoder_layer" in student.check("encoder_layer")
        assert student.kernel.run('kit.ready("encoder_layer")') == "True"

        save(home, pristine.answered(softmax=NO_KEEPDIMS))
        student.restart()
        student.answer(**right_answers(ENCODER))
        save(home, pristine.answered())
        assert "✓ encoder_layer" in student.check("encoder_layer")
        assert student.kernel.run('kit.ready("encoder_layer")') == "True"


def test_helpers_and_other_assignments_exercises_are_loaded_and_the_check_says_what_to_paste(pristine, home):
    for name in (SECOND, "03_position", DECODER, "06_recurrent"):
        save(home, pristine.answered(name))
    save(home, pristine.answered(causal_mask=EXTENDED))
    save(home, with_helper(pristine))
    with working_on(home, DECODER) as student:
        student.answer(decoder_layer=USES_HELPER)
        told = student.check("decoder_layer")
        assert "✓ decoder_layer" in told and "paste `add_norm` into" in told and "paste `causal_mask` into" in told
        assert student.kernel.run("callable(add_norm)") == "True"
    with working_on(home, TRAINING) as student:
        student.answer(cross_entropy_backward=CALLS_ONE_HOT)
        assert student.check("cross_entropy_backward") == "✓ cross_entropy_backward: passed"
        save(home, pristine.answered("06_recurrent", one_hot="def one_hot(ids, size):\n    return np.ones(size)"))
        assert "Your `one_hot` is in ../06_recurrent/06_recurrent.ipynb" in student.check("cross_entropy_backward")


def test_what_progress_says_of_the_kernel_and_the_file_is_true(pristine, home):
    with working_on(home, FIRST) as student:
        student.answer(**RIGHT)
        student.save()
        assert student.kernel.run("kit.check(softmax)") == "✓ softmax: passed"
        assert "There is no exercise `sofmax`" in student.kernel.run("kit.ready('sofmax')")
        for slip in ("del softmax", "softmax = softmax(np.ones(3))"):
            student.kernel.run(slip)
            for told in (student.check("softmax"), student.check("attention"), student.progress()):
                assert "does not hold your `softmax`" in told and "Unsaved" not in told
            student.run("softmax")

        student.add("P = 0.25", after="causal_mask")
        student.add("P *= 2", after="project_qkv")
        student.answer(
            attention_scores="def attention_scores(q, k):\n    return q @ k.swapaxes(-1, -2) / k.shape[-1]**P"
        )
        student.save()
        student.kernel.run("P *= 2")
        for told in (student.check("attention_scores"), student.progress()):
            assert "`P` has another value in the kernel" in told
        student.answer(attention_scores=RIGHT["attention_scores"])

        wrapper = student.add("inner = softmax\ndef softmax(x, axis=-1):\n    return inner(x, axis)", after="softmax")
        student.save()
        assert "6 of 6 pass" in (told := student.progress()) and "second definition" not in told
        student.notebook.cells.remove(wrapper)

        count = student.add("np = 5")
        student.save()
        assert "The global `np` is changed further down" in student.progress()
        student.notebook.cells.remove(count)
        student.run("setup")

        student.answer(softmax=NO_KEEPDIMS)
        student.save()
        told = student.progress()
        assert "3 of 6 pass" in told and "not counted: `attention`, `self_attention`." in told
        assert "further down: `softmax`." in told

        (home / FIRST / "mine.py").write_text(f"import numpy as np\n{RIGHT['softmax']}")
        student.answer(softmax="from mine import softmax")
        student.save()
        assert "6 of 6 pass" in (told := student.progress()) and "needs your own `mine.py`" in told


def test_earlier_work_of_every_kind_is_in_the_kernel_and_can_be_wrapped_or_run(pristine, home):
    save(home, with_tools(pristine))
    (home / FIRST / "mine.py").write_bytes(SWAP_MODULE["mine.py"])
    (home / FIRST / "made.py").write_text("from numpy import swapaxes as swap_4")
    with working_on(home, SECOND) as student:
        for _, call in TOOLS.values():
            assert student.kernel.run(f"{call}(np.ones((2, 3)), 0, 1).shape") == "(3, 2)", call
        assert student.kernel.run("table") == "NameError"
        answers = {"merge_heads": merging_with("swap"), "multi_head_attention": CALLS_THE_WRAPPER}
        student.add(WRAPPERS["def"], after="setup")
        student.answer(**right_answers(SECOND) | answers)
        student.save()
        told = student.progress()
        assert "6 of 6 pass" in told and HAND_IN in told and "paste `swap` into" in told
        assert student.kernel.run(f"%run ../{FIRST}/{FIRST}.ipynb").count("checker") == 0
        assert "✓ merge_heads" in student.check("merge_heads")
