"""Mistakes shared by `top_k_filter` and `top_p_filter`, whose references spell the edited steps alike."""

from autograder.exercise import Mistake

RENORMALISE = "kept / kept.sum(axis=-1, keepdims=True)"

FILTERING = [
    Mistake(
        "not-renormalised",
        {RENORMALISE: "kept"},
        near=r"return",
        en=(
            "the kept probabilities are not rescaled",
            "The dropped tokens took their share with them, so the row adds up to less than 1 and cannot be sampled from.",
            "Divide each row by the total of what it kept.",
        ),
        ja=(
            "残した確率が正規化し直されていません",
            "捨てたトークンの分だけ行の和が 1 より小さくなり、このままではサンプリングできません。",
            "各行を、残した確率の合計で割ってください。",
        ),
    ),
    Mistake(
        "softmax-of-probabilities",
        [{"np.where(keep, probs, 0.0)": f"np.exp(np.where(keep, probs, {dropped}))"} for dropped in ("0.0", "-np.inf")],
        near=r"softmax|exp",
        en=(
            "a softmax is applied to numbers that are probabilities already",
            "A softmax is for logits. On numbers between 0 and 1 it flattens the differences, so the kept tokens lose their proportions.",
            "Rescale by dividing by the sum.",
        ),
        ja=(
            "すでに確率である値に softmax をかけています",
            "softmax はロジットに使うものです。0 から 1 の値にかけると差がならされ、残したトークンの比率が変わってしまいます。",
            "合計で割って正規化してください。",
        ),
    ),
    Mistake(
        "sum-over-all-rows",
        {RENORMALISE: "kept / kept.sum()"},
        near=r"/.*sum|sum",
        en=(
            "all rows are divided by one grand total",
            "With a single row that works. In a batch, the whole array adds up to 1 and no row does.",
            "Sum along the last axis only.",
        ),
        ja=(
            "すべての行が、配列全体の合計で割られています",
            "1 行だけなら正しく動きますが、バッチでは配列全体の和が 1 になり、各行の和は 1 になりません。",
            "合計は最後の軸だけに沿って取ってください。",
        ),
    ),
    Mistake(
        "sum-without-keepdims",
        {RENORMALISE: "kept / kept.sum(axis=-1)"},
        near=r"/.*sum|sum",
        en=(
            "the sum has lost its axis (`keepdims`)",
            "NumPy lines the row totals up with the columns, so on a square table each column is divided by a row's total.",
            "Give the sum `keepdims=True`.",
        ),
        ja=(
            "合計を取るときに軸が消えています(`keepdims`)",
            "NumPy は行ごとの合計を列に対応させるので、正方形の表では各列が行の合計で割られます。",
            "合計に `keepdims=True` を付けてください。",
        ),
    ),
    Mistake(
        "left-sorted",
        [
            {RENORMALISE: f"-np.sort(-({RENORMALISE}), axis=-1)"},
            {RENORMALISE: f"np.sort({RENORMALISE}, axis=-1)"},
        ],
        near=[r"return", r"sort"],
        en=(
            "the result is left in sorted order",
            "A probability's place in the row is its token's id. After sorting, the right numbers belong to the wrong words.",
            "Put each probability back in the place it came from.",
        ),
        ja=(
            "結果が並べ替えた順のままになっています",
            "行の中の位置は、そのままトークン ID です。並べ替えたままでは、値は正しくても別の単語の確率になってしまいます。",
            "それぞれの確率を元の位置に戻してください。",
        ),
    ),
    Mistake(
        "least-probable-kept",
        {"np.argsort(-probs, axis=-1)": "np.argsort(probs, axis=-1)"},
        near=r"sort|partition",
        en=(
            "the least probable tokens are kept",
            "NumPy sorts from small to large, so the front of a sorted row holds the tokens that you want to drop.",
            "Sort in descending order, or take tokens from the other end.",
        ),
        ja=(
            "確率の低いトークンのほうが残っています",
            "NumPy は小さい順に並べるので、並べ替えた行の先頭に来るのは、捨てたいトークンです。",
            "大きい順に並べるか、反対の端から取ってください。",
        ),
    ),
    Mistake(
        "kept-equally-likely",
        {"np.where(keep, probs, 0.0)": "np.where(keep, 1.0, 0.0)"},
        near=[r"where|mask|keep", r"return"],
        en=(
            "all kept tokens get the same probability",
            "The filter only removes tokens. Among those that stay, the likelier one must remain the likelier.",
            "Rescale the kept probabilities, not the mask that marks them.",
        ),
        ja=(
            "残したトークンがすべて同じ確率になっています",
            "フィルタはトークンを取り除くだけです。残ったものどうしでは、確率の大小をそのまま保ちます。",
            "残す位置を示すマスクではなく、残した確率を正規化してください。",
        ),
    ),
    Mistake(
        "rows-share-tokens",
        {"np.where(keep, probs, 0.0)": "np.where(keep.reshape(-1, keep.shape[-1]).any(axis=0), probs, 0.0)"},
        near=[r"\[(\.\.\.|:) *, *\w+\] *=", r"\] *= ", r"sort"],
        en=(
            "a token that one row keeps is kept in every row",
            "Indexing the last axis with a whole table of indices applies all of them to each row. Every row has its own best tokens.",
            "`np.take_along_axis` and `np.put_along_axis` pair each row with its own indices.",
        ),
        ja=(
            "ある行で残したトークンが、すべての行で残っています",
            "最後の軸を添字の表全体で指定すると、すべての添字がどの行にも適用されます。上位のトークンは行ごとに違います。",
            "`np.take_along_axis` や `np.put_along_axis` なら、各行にその行の添字だけが使われます。",
        ),
    ),
]
