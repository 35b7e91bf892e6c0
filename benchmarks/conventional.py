"""Assignment 1 as nbgrader is usually used: hidden tests in the notebook, which import torch."""

from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

_HIDDEN_TESTS = {
    "softmax": """
for shape, axis in [((5,), -1), ((3, 3), -1), ((2, 3, 4), 1), ((2, 3, 4, 5), -1)]:
    x = rng.normal(size=shape)
    close(softmax(x, axis), torch.softmax(torch.tensor(x), axis))
x = rng.normal(size=(3, 3)) + [[1000], [0], [-1000]]
close(softmax(x), torch.softmax(torch.tensor(x), -1))""",
    "causal_mask": """
for n in (1, 3, 6):
    assert np.array_equal(causal_mask(n), torch.ones(n, n).tril().bool().numpy())""",
    "project_qkv": """
x, *weights = (rng.normal(size=shape) for shape in [(2, 3, 4), (4, 5), (4, 5), (4, 6)])
for mine, w in zip(project_qkv(x, *weights), weights):
    close(mine, torch.tensor(x) @ torch.tensor(w))""",
    "attention_scores": """
q, k = rng.normal(size=(2, 3, 4)), rng.normal(size=(2, 5, 4))
close(attention_scores(q, k), torch.tensor(q) @ torch.tensor(k).mT / 2)""",
    "attention": """
arrays = [rng.normal(size=shape) for shape in [(2, 3, 4), (2, 5, 4), (2, 5, 6)]]
mask = np.tri(3, 5, dtype=bool)
close(attention(*arrays, mask)[0], sdpa(*map(torch.tensor, arrays), attn_mask=torch.tensor(mask)))""",
    "self_attention": """
x, *weights = (rng.normal(size=shape) for shape in [(2, 3, 4), (4, 5), (4, 5), (4, 6)])
close(self_attention(x, *weights, causal=True)[0], sdpa(*(torch.tensor(x @ w) for w in weights), is_causal=True))""",
}
_PREAMBLE = """import torch
from torch.nn.functional import scaled_dot_product_attention as sdpa
rng = np.random.default_rng(0)
close = lambda mine, theirs: np.testing.assert_allclose(mine, theirs.numpy(), rtol=1e-5, atol=1e-6)"""


def write_course(root: Path, assignment: str, answers: dict[str, str]) -> None:
    cells = [new_code_cell("import numpy as np")]
    for name, test in _HIDDEN_TESTS.items():
        common = {"schema_version": 3, "task": False}
        answer = common | {"grade_id": name, "solution": True, "grade": False, "locked": False}
        check = common | {"grade_id": f"test_{name}", "solution": False, "grade": True, "locked": True, "points": 1}
        hidden = f"### BEGIN HIDDEN TESTS\n{_PREAMBLE}{test}\n### END HIDDEN TESTS"
        cells.append(new_code_cell(answers[name], metadata={"nbgrader": answer}))
        cells.append(new_code_cell(hidden, metadata={"nbgrader": check}))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    folder = root / "source" / assignment
    folder.mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / f"{assignment}.ipynb")
