from collections.abc import Iterator

import torch
import word_vectors

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(token_ids: torch.Tensor, vocab_size: int) -> torch.Tensor:
    return torch.nn.functional.one_hot(token_ids.long(), vocab_size).double()


def cases(draw: Draw) -> Iterator[Group]:
    def case(vocab_size: int, *shape: int, unused: int = 0) -> Case:
        return Case(word_vectors.token_ids(draw, vocab_size - unused, *shape), vocab_size)

    outer, batch = draw.sizes(2)
    length, vocab_size = draw.sizes(2, low=7)
    yield Group.random(
        case(vocab_size, length),
        case(vocab_size, batch, length),
        case(4, 4, 4),
        case(vocab_size, outer, batch, length),
    )
    yield Group(
        Text("Words that do not occur", "現れない単語"),
        case(4, 4, unused=1),
        case(vocab_size, batch, length, unused=2),
    )
    yield Group(
        Text("A single token", "トークンが 1 つだけ"),
        Case(draw.rng.integers(1, vocab_size, 1), vocab_size),
        Case(draw.rng.integers(1, vocab_size, (batch, 1)), vocab_size),
    )


COLUMNS = "np.arange(vocab_size)"
RESULT = "matches.astype(float)"
NEAR_ONES = (r"\]\s*=\s*\w", r"eye|identity|==|put_along", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "The result has one more axis than `token_ids`. Work out by hand what the ids 2, 0 give with a vocabulary of 3.",
            "結果の軸は `token_ids` より 1 つ多くなります。語彙数が 3 のとき、ID が 2, 0 ならどうなるか、手で書いてみましょう。",
        ),
        Text(
            "Write the one-hot vectors of the ids 0, 1, 2 under each other. Which well-known matrix is that?",
            "ID が 0, 1, 2 の one-hot ベクトルを縦に並べてみましょう。よく知られた行列になりませんか。",
        ),
        Text(
            "`np.eye` makes an identity matrix. Indexing a matrix with an int array of any shape picks one row for each entry.",
            "`np.eye` で単位行列を作れます。行列の添字に整数の配列を使うと、配列がどんな形状でも、要素ごとに 1 行ずつ取り出せます。",
        ),
    ],
    mistakes=[
        Mistake(
            "ids-from-one",
            [
                {COLUMNS: "np.arange(1, vocab_size + 1)"},
                {"token_ids[..., None]": "(token_ids[..., None] - 1) % vocab_size"},
            ],
            near=(r"[-+]\s*1\b|range\(1", *NEAR_ONES),
            en=(
                "each 1 stands one column too far left",
                "Ids count from 0, as NumPy's indices do. Counting them from 1 gives every word its neighbour's vector, and leaves no proper place for id 0.",
                "Use the id itself as the column.",
            ),
            ja=(
                "1 の位置が 1 列左にずれています",
                "ID は NumPy の添字と同じく 0 から数えます。1 から数えると、どの単語も隣の単語のベクトルになり、ID 0 の正しい置き場所がなくなります。",
                "ID をそのまま列の番号として使ってください。",
            ),
        ),
        Mistake(
            "width-from-the-ids",
            [{COLUMNS: "np.arange(token_ids.max() + 1)"}, {COLUMNS: "np.unique(token_ids)"}],
            near=(r"max|unique|set\(", r"zeros|eye|identity|arange"),
            en=(
                "the number of columns depends on which ids occur",
                "A sentence rarely uses the whole vocabulary. Its vectors must still have a column for every word, or they will not fit the next layer's weights.",
                "Take the width from `vocab_size`.",
            ),
            ja=(
                "列の数が、入力に現れた ID によって変わっています",
                "1 つの文が語彙のすべてを使うことはまずありません。それでも全単語の分の列がないと、次の層の重みと形状が合わなくなります。",
                "幅は `vocab_size` から決めてください。",
            ),
        ),
        Mistake(
            "one-column-too-many",
            {COLUMNS: "np.arange(vocab_size + 1)"},
            near=(r"\+\s*1\b", r"zeros|eye|identity|arange"),
            en=(
                "the vectors have one column too many",
                "`vocab_size` is the number of words, not the largest id. The last column belongs to no word.",
                "Make exactly `vocab_size` columns.",
            ),
            ja=(
                "ベクトルの列が 1 つ多くなっています",
                "`vocab_size` は単語の数であって、最大の ID ではありません。最後の列はどの単語にも対応していません。",
                "列の数をちょうど `vocab_size` にしてください。",
            ),
        ),
        Mistake(
            "whole-columns-set",
            [
                {RESULT: "np.ones(matches.shape) * matches.reshape(-1, matches.shape[-1]).any(axis=0)"},
                {RESULT: "np.ones(matches.shape) * matches.any(axis=-2, keepdims=True)"},
            ],
            near=NEAR_ONES,
            en=(
                "every token's vector has a 1 for the other tokens' ids too",
                "An index that takes all rows together with a list of columns sets those columns in every row. All tokens then look the same.",
                "Pair each position with its own id, or pick rows of an identity matrix.",
            ),
            ja=(
                "どのトークンのベクトルにも、ほかのトークンの ID の位置に 1 が立っています",
                "「すべての行」と「列のリスト」を組み合わせて指定すると、すべての行でそれらの列が書き換わります。これではトークンを区別できません。",
                "各位置をその位置の ID と組にして指定するか、単位行列から行を取り出してください。",
            ),
        ),
        Mistake(
            "one-sequence-only",
            [
                {
                    "return "
                    + RESULT: f"out = np.zeros({shape}); out[np.arange(len(token_ids)), token_ids] = 1; return out"
                }
                for shape in ("(len(token_ids), vocab_size)", "token_ids.shape + (vocab_size,)")
            ],
            near=(r"arange.*\]\s*=", *NEAR_ONES),
            en=(
                "the 1s are placed as if there were no batch axes",
                "One index for the row and one for the column fit a single sequence. With batch axes in front, they land on the wrong axes.",
                "Flatten the ids and restore the shape afterwards, or pick rows of an identity matrix.",
            ),
            ja=(
                "バッチ軸がないものとして 1 を置いています",
                "行と列に 1 つずつ添字を使う方法が通用するのは、系列が 1 つのときだけです。前にバッチ軸があると、添字が別の軸に当たってしまいます。",
                "ID を 1 次元にしてから後で形状を戻すか、単位行列から行を取り出してください。",
            ),
        ),
        Mistake(
            "bag-of-words",
            [{RESULT: "matches.any(axis=-2).astype(float)"}, {RESULT: "matches.sum(axis=-2).astype(float)"}],
            near=(r"sum|any|bincount|zeros", *NEAR_ONES),
            en=(
                "the whole sequence has become a single vector",
                "That is a bag of words: it tells which words occur, but their order is lost.",
                "Give each token a vector of its own.",
            ),
            ja=(
                "系列全体が 1 本のベクトルになっています",
                "これは bag-of-words です。どの単語が現れたかは分かりますが、語順は失われます。",
                "トークンごとに別のベクトルを作ってください。",
            ),
        ),
        Mistake(
            "vocabulary-axis-not-last",
            [{RESULT: "np.moveaxis(matches, -1, 0).astype(float)"}, {RESULT: "matches.swapaxes(-1, -2).astype(float)"}],
            near=(r"\.T\b|transpose|swapaxes", r"zeros", *NEAR_ONES),
            en=(
                "the vocabulary does not run along the last axis",
                "Here a token is a row, so that weights can multiply it on the right. In your result a token is a column.",
                "Keep the axes of `token_ids` in front, and add the vocabulary after them.",
            ),
            ja=(
                "語彙の軸が最後の軸になっていません",
                "このコースでは、右から重みを掛けられるように 1 トークンを 1 行で表します。この結果では 1 トークンが 1 列になっています。",
                "`token_ids` の軸を前に残し、その後ろに語彙の軸を加えてください。",
            ),
        ),
        Mistake(
            "batch-flattened",
            {RESULT: "matches.reshape(-1, matches.shape[-1]).astype(float)"},
            near=r"return",
            en=(
                "the batch axes and the time axis have been merged",
                "The vectors are right, but they form one long list, so it is no longer clear where each sequence ends.",
                "Give the result the shape of `token_ids`, followed by `vocab_size`.",
            ),
            ja=(
                "バッチ軸と時間の軸が 1 つにまとまっています",
                "ベクトルは正しいのですが、1 列に並んでいるため、系列の切れ目が分からなくなっています。",
                "結果の形状を、`token_ids` の形状の後ろに `vocab_size` を付けたものにしてください。",
            ),
        ),
        Mistake(
            "id-in-place-of-one",
            {RESULT: "matches * 1.0 * token_ids[..., None]"},
            near=NEAR_ONES,
            en=(
                "the marked entry holds the id, not 1",
                "An id is only a label. Used as a value, it makes word 8 twice as large as word 4, and word 0 disappears.",
                "Let the id choose the place, and write 1 there.",
            ),
            ja=(
                "印を付ける位置に、1 ではなく ID が入っています",
                "ID はただのラベルです。値として使うと、単語 8 は単語 4 の 2 倍の大きさになり、単語 0 は消えてしまいます。",
                "ID は位置を選ぶためだけに使い、そこに 1 を入れてください。",
            ),
        ),
    ],
)
