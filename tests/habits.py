"""Ways of writing an answer that a kernel runs rightly."""

import textwrap


def renamed(source, name, new):
    return source.replace(f"def {name}(", f"def {new}(")


def calling(name, expression):
    return f"def {name}(*args, **kwargs):\n    return {expression}"


# Each turns an answer into cells: the first takes the answer cell's place, and the others follow it.
HABITS = {
    "init-var": lambda name, code: [
        f"{renamed(code, name, f'_{name}')}\nfrom dataclasses import InitVar, dataclass\n"
        f"@dataclass\nclass Call_{name}:\n    given: InitVar[tuple]\n    def __post_init__(self, given):\n"
        f"        self.result = _{name}(*given[0], **given[1])\n{calling(name, f'Call_{name}((args, kwargs)).result')}"
    ],
    "attached-method": lambda name, code: [
        f"class Box_{name}: pass\ndef attach(kind): return lambda f: setattr(kind, f.__name__, staticmethod(f))\n"
        + calling(name, f"Box_{name}.method(*args, **kwargs)"),
        f"@attach(Box_{name})\n{renamed(code, name, 'method')}",
    ],
    "writefile-run": lambda name, code: [
        f"%%writefile m_{name}.py\nimport numpy as np\n{code}",
        f"%run -i m_{name}.py",
    ],
    "prompts": lambda name, code: ["In [1]: " + code.replace("\n", "\n   ...: ")],
    "timed-indented": lambda name, code: ["%%time\n" + textwrap.indent(code, "    ")],
    "captured": lambda name, code: [f"%%capture\n%matplotlib inline\n!true\n{code}"],
    "second-try": lambda name, code: [
        f"def {name}(x:\n    return x",
        renamed(code, name, f"my_{name}"),
        f"{name} = my_{name}",
    ],
    "helper-as-pass": lambda name, code: [
        f"def log_{name}(): raise ValueError\n" + code.replace("):\n", f"):\n    log_{name}()\n", 1),
        f"def log_{name}():\n    pass",
    ],
    "raises-on-overflow": lambda name, code: [
        f"np.seterr(over='raise')\n{renamed(code, name, f'_{name}')}\ndef {name}(*args, **kwargs):\n    try:\n"
        f"        np.exp(np.array(1000.0))\n    except FloatingPointError:\n        return _{name}(*args, **kwargs)"
    ],
    "warnings-as-errors": lambda name, code: [
        f"import warnings\n{renamed(code, name, f'_{name}')}\ndef {name}(*args, **kwargs):\n"
        "    with warnings.catch_warnings():\n        warnings.simplefilter('error')\n        try:\n"
        f"            np.log(np.zeros(1))\n            return None\n        except RuntimeWarning:\n            pass\n"
        f"    return _{name}(*args, **kwargs)"
    ],
    "progress-bar": lambda name, code: [
        f"from rich.progress import track\n{renamed(code, name, f'_{name}')}\n"
        + calling(name, f"[_{name}(*args, **kwargs) for i in track(range(3), disable=True) if i == 2][0]")
    ],
    "reads-annotations": lambda name, code: [
        f"{renamed(code, name, f'_{name}')}\nclass T_{name}:\n    one: int\n"
        + calling(name, f"[None, _{name}][T_{name}.__annotations__['one']('1')](*args, **kwargs)")
    ],
    "set-on-main": lambda name, code: [
        renamed(code, name, f"_{name}") + "\n" + calling(name, f"late_{name}(*args, **kwargs)"),
        f"import __main__\nsetattr(__main__, 'late_{name}', _{name})",
    ],
    "timed-line": lambda name, code: [renamed(code, name, f"_{name}"), f"%time {name} = _{name}"],
    "float32": lambda name, code: [code.replace("np.exp(", "np.float32(1) * np.exp(")],
}
