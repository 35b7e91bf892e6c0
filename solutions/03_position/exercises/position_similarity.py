from collections.abc import Iterator

import position_waves
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(k: int, d_model: int) -> torch.Tensor:
    position = abs(k) + 3  # any position gives the same product
    here, there = position_waves.encode(torch.tensor([position, position + k]), d_model)
    return torch.dot(here, there)


def cases(draw: Draw) -> Iterator[Group]:
    side = 2 * draw.integer(3, 12)
    yield Group.random(
        Case(draw.integer(3, 40), 4),
        Case(draw.integer(2, 9), 2 * draw.integer(3, 16)),
        Case(draw.integer(10, 40), 2 * draw.integer(3, 16)),
        Case(side, side),
        Case(draw.integer(130, 300), 6),  # past the end of a table of fixed length
    )
    distance = draw.integer(3, 20)
    yield Group(
        Text("Negative `k`: only the distance counts", "負の `k`: 距離だけで決まる"),
        Case(-draw.integer(3, 30), 2 * draw.integer(3, 8)),
        Case(-distance, 8).agrees_with(Case(distance, 8)),
    )
    yield Group(
        Text("No distance, and a single pair", "距離が 0 のとき、ペアが 1 つのとき"),
        Case(0, 2 * draw.integer(3, 16)),
        Case(draw.integer(2, 9), 2),
    )


SUM_LINE = (r"sum|mean|\+=|dot|@", r"return")
ROW_LINE = (r"\[[^\]]*\bk\b[^\]]*\]|\[\s*-1\s*\]", r"cos", r"dot|@")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "The position has dropped out of the formula. You need only `k` and the frequencies.",
            "式から位置 pos は消えています。必要なのは `k` と周波数だけです。",
        ),
        Text(
            "Each pair of columns contributes one cosine, so the sum has `d_model // 2` terms. For `k = 0` each of them is 1.",
            "列のペア 1 つにつき cos が 1 つなので、和の項数は `d_model // 2` です。`k = 0` ならどの項も 1 です。",
        ),
        Text(
            "Build the array of frequencies as in the first exercise, turn it into angles for a distance of `k`, and add up their cosines.",
            "最初の演習と同じように周波数の配列を作り、距離 `k` に対する角度に直して、その cos を合計します。",
        ),
    ],
    mistakes=[
        *position_waves.FREQUENCY_MISTAKES,
        Mistake(
            "normalised",
            [{".sum()": ".mean()"}, {".sum()": ".sum() / d_model"}, {".sum()": ".sum() / np.sqrt(d_model)"}],
            near=(r"mean|norm|sqrt", *SUM_LINE),
            en=(
                "the dot product is divided by a number that depends on the width",
                "A mean, a cosine similarity and a scaled score all do that. Here we want the plain dot product, which is `d_model / 2` for k = 0.",
                "Add up the terms and do not divide.",
            ),
            ja=(
                "内積が、幅によって決まる数で割られています",
                "平均やコサイン類似度、スケーリングしたスコアを計算すると、こうなります。ここで求めるのはそのままの内積で、k = 0 なら `d_model / 2` です。",
                "各項を合計するだけにして、割らないでください。",
            ),
        ),
        Mistake(
            "term-per-column",
            [
                {"np.arange(d_model // 2)": "np.arange(d_model)"},
                {"np.arange(d_model // 2)": "np.arange(d_model) // 2"},
                {"np.arange(d_model // 2)": "np.arange(d_model) / 2"},
            ],
            near=(r"range\(", *SUM_LINE),
            en=(
                "the sum has a term for every column instead of every pair",
                "The sine column and the cosine column of a pair together give one cosine. For k = 0 you get `d_model`, twice the right value.",
                "Add up `d_model // 2` terms, one for each frequency.",
            ),
            ja=(
                "ペアごとではなく、列ごとに項を足しています",
                "ペアの sin の列と cos の列は、2 つ合わせて cos 1 つ分になります。この解答は k = 0 で `d_model` となり、正しい値の 2 倍です。",
                "周波数 1 つにつき 1 項、全部で `d_model // 2` 項を足してください。",
            ),
        ),
        Mistake(
            "sine-terms",
            [{"np.cos": "np.sin"}, {"np.cos(angles)": "(np.sin(angles) + np.cos(angles))"}],
            near=(r"sin", *SUM_LINE),
            en=(
                "the sum contains sines",
                "A pair contributes sin a · sin b + cos a · cos b, which is the cosine of the difference. With sines in the sum, k and −k give different values.",
                "Add up only the cosines of the angles.",
            ),
            ja=(
                "和の中に sin が入っています",
                "各ペアの寄与は sin a · sin b + cos a · cos b で、これは角度の差の cos です。sin が入ると、k と −k で値が変わってしまいます。",
                "角度の cos だけを合計してください。",
            ),
        ),
        Mistake(
            "not-summed",
            {"float(np.cos(angles).sum())": "np.cos(angles)"},
            near=(r"cos", r"return"),
            en=(
                "the cosines are not added up",
                "You return one number for each pair. A dot product is a single number.",
                "Return the sum over all pairs.",
            ),
            ja=(
                "cos が合計されていません",
                "ペアごとの値をそのまま返しています。内積は 1 つの数です。",
                "すべてのペアについての和を返してください。",
            ),
        ),
        Mistake(
            "cosine-of-sum",
            {"np.cos(angles)": "np.cos(angles.sum())"},
            near=(r"cos", r"sum"),
            en=(
                "the angles are added before the cosine is taken",
                "The cosine of a sum is not the sum of the cosines. Your result can never exceed 1.",
                "Take the cosine of each angle first, then add.",
            ),
            ja=(
                "角度を合計してから cos を取っています",
                "和の cos と cos の和は別のものです。この計算では、結果が 1 を超えることがありません。",
                "角度ごとに cos を取ってから合計してください。",
            ),
        ),
        Mistake(
            "distance-off-by-one",
            [
                {"k * omega": "(k + 1) * omega"},
                {"k * omega": "(k - 1) * omega"},
                {"k * omega": "(abs(k) - 1) * omega"},
                {"k * omega": "(abs(k) + 1) * omega"},
            ],
            near=ROW_LINE,
            en=(
                "the distance is off by one",
                "The two positions must be exactly k apart. For k = 0 they are the same position, and the similarity is at its largest.",
                "If you use a table, remember that it needs k + 1 rows to reach from row 0 to row k.",
            ),
            ja=(
                "距離が 1 だけずれています",
                "2 つの位置の差は、ちょうど k でなければなりません。k = 0 なら同じ位置どうしで、類似度は最大になります。",
                "表を使う場合、行 0 から行 k までには k + 1 行が必要なことに注意してください。",
            ),
        ),
        Mistake(
            "negative-row",
            [
                {"k * omega": f"(k if k >= 0 else {rows} + k) * omega"}
                for rows in ("abs(k) + 1", "abs(k) + 2", 100, 1000)
            ],
            near=ROW_LINE,
            en=(
                "a negative `k` picks a row from the end of the table",
                "In Python a negative index counts from the end, so that row is not k positions before the first. Positive distances are right.",
                "The similarity is the same for k and −k, so use the distance without its sign.",
            ),
            ja=(
                "`k` が負のとき、表の末尾から数えた行を取り出しています",
                "Python の負の添字は末尾から数えるので、その行は先頭から k だけ離れた位置ではありません。`k` が正のときは合っています。",
                "類似度は k と −k で同じなので、符号を除いた距離を使ってください。",
            ),
        ),
    ],
)
