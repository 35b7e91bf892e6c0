"""Mistakes shared by `gpt_attention` and `cached_attention`, whose references spell the edited steps alike."""

from autograder.exercise import Mistake


def _without(*biases: str) -> dict[str, str]:
    return {f' + params["b_{name}"]': "" for name in biases}


PROJECTIONS = [
    Mistake(
        "no-biases",
        _without("q", "k", "v", "o"),
        near=[r"multi_head_attention", r"project_qkv", r"w_q"],
        en=(
            "none of the four biases is added",
            "Assignment 2's attention has no biases, but GPT-2 learned one for each projection, and its weights rely on them.",
            "Add `b_q`, `b_k`, `b_v` and `b_o`, each after its own matrix product.",
        ),
        ja=(
            "4 つのバイアスがどれも足されていません",
            "課題 2 の Attention にはバイアスがありませんが、GPT-2 は射影ごとにバイアスを学習しており、重みはそれを前提にしています。",
            "`b_q`、`b_k`、`b_v`、`b_o` を、それぞれの行列積の後に足してください。",
        ),
    ),
    Mistake(
        "input-bias-missing",
        [_without("q", "k", "v"), _without("q"), _without("v")],
        near=[r"multi_head_attention", r"project_qkv", r"^(?!.*b_[qv]).*w_[qv]", r"w_q"],
        en=(
            "a bias is missing from the projections into queries, keys and values",
            "The query's bias changes where a token looks, and the value's bias changes what it receives. Neither can be made up for by `b_o`.",
            "Give each of the three projections its bias before you split the heads.",
        ),
        ja=(
            "クエリ・キー・バリューへの射影で、バイアスが抜けています",
            "クエリのバイアスはトークンがどこを見るかを、バリューのバイアスは何を受け取るかを変えます。どちらも `b_o` では代わりになりません。",
            "ヘッドに分ける前に、3 つの射影のそれぞれにバイアスを足してください。",
        ),
    ),
    Mistake(
        "output-bias-missing",
        _without("o"),
        near=[r"w_o", r"return"],
        en=(
            "the output projection has no bias",
            "Every row of the output is off by the same vector, `b_o`.",
            "Add `b_o` after multiplying by `w_o`.",
        ),
        ja=(
            "出力の射影にバイアスがありません",
            "出力のどの行も、同じベクトル `b_o` の分だけずれています。",
            "`w_o` を掛けた後に `b_o` を足してください。",
        ),
    ),
    Mistake(
        "no-output-projection",
        [{' @ params["w_o"] + params["b_o"]': ""}, {' @ params["w_o"]': ""}],
        near=[r"merge_heads", r"reshape", r"return"],
        en=(
            "the merged heads are not multiplied by `w_o`",
            "Merging only lays the heads side by side. The output projection is what mixes their findings.",
            "Project the merged heads with `w_o` and `b_o`.",
        ),
        ja=(
            "結合したヘッドに `w_o` が掛けられていません",
            "結合はヘッドを横に並べるだけです。各ヘッドの結果を混ぜ合わせるのは出力の射影です。",
            "結合したヘッドを `w_o` と `b_o` で射影してください。",
        ),
    ),
    Mistake(
        "bias-before-product",
        [
            {f'x @ params["w_{n}"] + params["b_{n}"]': f'(x + params["b_{n}"]) @ params["w_{n}"]' for n in "qkv"},
            {
                'merge_heads(heads) @ params["w_o"] + params["b_o"]': '(merge_heads(heads) + params["b_o"]) @ params["w_o"]'
            },
        ],
        near=[r"b_[qkvo].*w_[qkvo]", r"b_[qkvo]"],
        en=(
            "a bias is added before the matrix product",
            "It then goes through the matrix too, and arrives as a different vector from the one GPT-2 learned.",
            "Multiply first, then add.",
        ),
        ja=(
            "バイアスが行列積の前に足されています",
            "これではバイアスにも行列が掛かり、GPT-2 が学習したものとは別のベクトルになります。",
            "先に掛けてから足してください。",
        ),
    ),
    Mistake(
        "scaled-by-model-width",
        {"attention(q, ": "attention(q / np.sqrt(n_heads), "},
        near=[r"sqrt|\*\* *-?0?\.5", r"attention\("],
        en=(
            "the scores are divided by √d, not by √d_head",
            "A head's dot product sums only `d / n_heads` terms, so dividing by the root of the full width makes the weights too flat.",
            "Take the width from the queries after they are split into heads.",
        ),
        ja=(
            "スコアが √d_head ではなく √d で割られています",
            "各ヘッドの内積は `d / n_heads` 個の項の和です。全体の幅の平方根で割ると、重みが平らになりすぎます。",
            "幅は、ヘッドに分けた後のクエリから読み取ってください。",
        ),
    ),
]
