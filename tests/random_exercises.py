"""Exercises that draw random numbers, each as its reference and its declaration."""

EXERCISES = {
    "drop": (
        """def drop(x, p, rng):
    keep = rng.random(x.shape) >= p
    return x * keep / (1 - p)""",
        """def cases(draw):
    yield Group.random(
        Case(draw.normal(3, 4), 0.3, draw.generator()).in_distribution(),
        Case(draw.normal(2, 2, 3), 0.8, draw.generator()).in_distribution(),
    )
    yield Group("Nothing to drop", Case(draw.normal(3), 0.0, draw.generator()))
exercise = Exercise(cases, lambda x, p, rng: torch.nn.functional.dropout(x, p), [
    Mistake("keeps-p", {">= p": "< p"}, "`p` is the share that you keep", near="rng"),
    Mistake("unscaled", {" / (1 - p)": ""}, "nothing is scaled", near="return"),
    Mistake("one-mask", {"x.shape": "x.shape[-1]"}, "the rows share a mask", near="rng"),
])""",
    ),
    "xavier": (
        """def xavier(rows, columns, rng):
    limit = np.sqrt(6 / (rows + columns))
    return rng.uniform(-limit, limit, (rows, columns))""",
        """def cases(draw):
    yield Group.random(Case(3, 9, draw.generator()).in_distribution())
def oracle(rows, columns, rng):
    return torch.nn.init.xavier_uniform_(torch.empty(rows, columns, dtype=torch.float64))
exercise = Exercise(cases, oracle, [
    Mistake("fan-in", {"(rows + columns))": "rows)"}, "only the rows count", near="6"),
    Mistake("no-root", {"np.sqrt": ""}, "the root is missing", near="6"),
])""",
    ),
    "windows": (
        """def windows(ids, batch, length, rng):
    starts = rng.integers(0, len(ids) - length, batch)
    index = starts[:, None] + np.arange(length)
    return ids[index], ids[index + 1]""",
        """def cases(draw):
    yield Group.random(Case(draw.rng.permutation(20)[:8], 2, 3, draw.generator()).in_distribution())
def oracle(ids, batch, length, rng):
    rows = ids.unfold(0, length + 1, 1)
    rows = rows[torch.randint(len(rows), (batch,))]
    return rows[:, :-1], rows[:, 1:]
short = Mistake("last-start", {"- length,": "- length - 1,"}, "the last start is never drawn", near="rng")
exercise = Exercise(cases, oracle, [short], returns=["inputs", "targets"])""",
    ),
    "pick": (
        """def pick(probs, rng):
    return int(np.searchsorted(probs.cumsum(), rng.random()))""",
        """def cases(draw):
    yield Group.random(Case(draw.rng.permutation([0.6, 0.3, 0.1, 0.0]), draw.generator()).in_distribution())
greedy = Mistake("greedy", {"np.searchsorted(probs.cumsum(), rng.random())": "probs.argmax()"}, "nothing is drawn")
exercise = Exercise(cases, lambda probs, rng: torch.multinomial(probs, 1)[0], [greedy])""",
    ),
    "walk": (
        """def walk(table, steps, rng):
    ids = [1]
    while len(ids) <= steps and ids[-1] != 0:
        ids.append(pick(table[ids[-1]], rng))
    return ids""",
        """def cases(draw):
    table = np.array([[1, 0, 0], [0.2, 0.1, 0.7], [0.2, 0.7, 0.1]])
    yield Group.random(Case(table, 3, draw.generator()).in_distribution(calls=1000))
def oracle(table, steps, rng):
    ids = [1]
    while len(ids) <= steps and ids[-1]:
        ids.append(int(torch.multinomial(table[ids[-1]], 1)))
    return ids
exercise = Exercise(cases, oracle, [Mistake("first-row", {"table[ids[-1]]": "table[1]"}, "one row serves all")])""",
    ),
}

_STARTS = "s = rng.integers(len(ids) - length, size=batch)"
_CUT = "np.stack([ids[i : i + length] for i in s]), np.stack([ids[i + 1 : i + length + 1] for i in s])"
_LIMIT = "a = (6 / (rows + columns)) ** 0.5"
_WALK = """ids = np.array([1])
    for _ in range(steps):
        ids = np.append(ids, {draw})
        if {stop}: break
    return ids"""

RIGHT = [
    ("drop", "return x * (rng.random(x.shape) < 1 - p) / (1 - p)"),
    ("drop", "return x * rng.binomial(1, 1 - p, x.shape) * (1 / (1 - p + 1e-9))"),
    ("drop", "return x * rng.choice([0, 1 / (1 - p)], x.shape, p=[p, 1 - p])"),
    ("drop", "print(x, p); return np.where(rng.uniform(size=x.shape) < p, 0, x / (1 - p)).tolist()"),
    ("drop", "return np.reshape([v / (1 - p) if rng.random() >= p else 0 for v in x.flat], x.shape)"),
    ("drop", "return x * (np.random.default_rng(rng.integers(2**32)).random(x.shape) >= p) / (1 - p)"),
    ("xavier", f"{_LIMIT}; return (2 * rng.random((columns, rows), dtype=np.float32).T - 1) * a"),
    ("windows", f"{_STARTS}; return {_CUT}"),
    ("windows", f"s = [rng.choice(len(ids) - length) for _ in range(batch)]; return [{_CUT}]"),
    ("pick", "return rng.choice(len(probs), p=probs)"),
    ("pick", "return np.argmax(np.log(probs) + rng.gumbel(size=len(probs)))"),
    ("pick", "return rng.multinomial(1, probs).argmax()"),
    ("walk", _WALK.format(draw="rng.choice(3, p=table[ids[-1]])", stop="ids[-1] == 0")),
]

WRONG = [
    ("drop", "return x * rng.binomial(1, p, x.shape) / (1 - p)", "keeps-p", "of the entries are 0, where about"),
    ("drop", "return x * rng.binomial(1, 1 - p, x.shape)", "unscaled", "where it should be one of"),
    ("drop", "return x * (rng.uniform(size=x.shape[-1]) < 1 - p) / (1 - p)", "one-mask", "not related"),
    ("drop", "return x * (rng.random(x.shape) >= p) * (1 + p)", "symptom.random-impossible", ""),
    ("drop", "return x * (rng.random(x.shape) >= p) / (1.001 - p)", "symptom.random-impossible", ""),
    ("drop", "return x * (rng.random(x.shape) < p)", "symptom.random-zeros", ""),
    ("drop", "return x * (rng.random((*x.shape[:-1], 1)) >= p) / (1 - p)", "symptom.random-pair", ""),
    ("drop", "return x * (np.random.rand(*x.shape) >= p) / (1 - p)", "slip.unrepeatable", ""),
    ("drop", "return x * (np.random.default_rng().random(x.shape) >= p) / (1 - p)", "slip.unrepeatable", ""),
    ("drop", "return x * (np.random.default_rng(0).random(x.shape) >= p) / (1 - p)", "slip.own-seed", ""),
    ("drop", "x *= (rng.random(x.shape) >= p) / (1 - p); return x", "slip.in-place", "`x`"),
    ("drop", "return (x * (rng.random(x.shape) >= p) / (1 - p)).ravel()", "symptom.shape", "rng=Generator"),
    ("drop", "x * (rng.random(x.shape) >= p) / (1 - p)", "slip.no-return", ""),
    ("xavier", "return (rng.random((rows, columns)) - 0.5) * 2 * (6 / rows) ** 0.5", "fan-in", "deviation of 0.8"),
    ("xavier", "return rng.uniform(-1, 1, (rows, columns)) * 6 / (rows + columns)", "no-root", "about 0.4"),
    ("xavier", "return rng.normal(0, (2 / (rows + columns)) ** 0.5, (rows, columns))", "symptom.random-range", ""),
    ("xavier", f"{_LIMIT}; return rng.uniform(0, a, (rows, columns))", "symptom.random-mean", "about 0"),
    ("xavier", f"{_LIMIT}; return rng.uniform(-a, a, (rows, columns)) * 0.9", "symptom.random-deviation", ""),
    ("windows", f"s = rng.choice(len(ids) - length - 1, batch); return {_CUT}", "last-start", "is never"),
    ("windows", f"s = rng.integers(1, len(ids) - length, batch); return {_CUT}", "symptom.random-never", ""),
    ("windows", f"s = rng.integers(len(ids) - length + 1, size=batch); return {_CUT}", "crash.", ""),
    ("windows", f"s = [rng.integers(len(ids) - length)] * batch; return {_CUT}", "symptom.random-pair", "inputs["),
    ("windows", f"{_STARTS}; x, _ = {_CUT}; {_STARTS}; return x, ({_CUT})[1]", "symptom.random-pair", "targets["),
    ("pick", "rng = rng or np.random.default_rng(0); return np.argsort(probs)[-1]", "greedy", "the same result"),
    ("pick", "return np.random.default_rng(3).choice(4, p=probs)", "slip.own-seed", ""),
    ("pick", "return rng.choice(4, p=np.sqrt(probs) / np.sqrt(probs).sum())", "symptom.random-share", ""),
    ("pick", "return rng.choice(4)", "symptom.random-impossible", ""),
    ("walk", _WALK.format(draw="rng.choice(3, p=table[1])", stop="ids[-1] == 0"), "first-row", "of the calls"),
    ("walk", _WALK.format(draw="rng.choice(3, p=table[ids[-1]])", stop="False"), "symptom.random-length", ""),
]
