"""Exceptions, syntax errors and runaways."""

MESSAGES = {
    "crash.leftover-raise": (
        "the stub's `raise NotImplementedError()` is still there|It stops the function when it is reached. Delete it, and `return` your result.",
        "ひな形の `raise NotImplementedError()` が残っています|この行に来ると関数が止まります。行を消して、結果を `return` してください。",
    ),
    "crash.unbound": (
        "`{name}` is used before it has a value|On this input no line has assigned it yet, for example because that happens only inside an `if`. Give it a value on every path.",
        "`{name}` に値が入る前に使われています|この入力では、まだどの行も代入していません(`if` の中でしか代入していない場合など)。どの経路でも値が入るようにしてください。",
    ),
    "crash.undefined": (
        "the name `{name}` is not defined|Check its spelling, and define or import it if it is meant to be a helper. If it worked in your notebook, it came from a cell that has since been changed or deleted, or that fails: restart the kernel and run all cells.",
        "`{name}` という名前は定義されていません|つづりを確かめ、補助関数のつもりなら定義か import をしてください。手元で動いていたなら、その後に変更・削除したセルか、エラーになるセルで定義されたものです。カーネルを再起動し、すべてのセルを実行してみましょう。",
    ),
    "crash.ambiguous-truth": (
        "a whole array is used as one True or False|`if`, `and`, `or`, `not`, `max` and `min` need a single value. Use `is not None` to ask whether an array was given, and NumPy's functions to work element by element.",
        "配列全体を 1 つの真偽値として使っています|`if`、`and`、`or`、`not`、`max`、`min` には単一の値が必要です。配列が渡されたかどうかは `is not None` で調べ、要素ごとの処理には NumPy の関数を使いましょう。",
    ),
    "crash.torch-method": (
        "`{name}` is written as in PyTorch|NumPy does not have it in this form (`{error}`). Look up NumPy's way to do this step.",
        "`{name}` は PyTorch の書き方です|NumPy ではこの形で使えません(`{error}`)。NumPy での書き方を調べてみましょう。",
    ),
    "crash.not-in-numpy": (
        "NumPy has no `np.{name}`|Check the spelling. Steps such as an activation function are not part of NumPy: write them from their formula, or call your earlier answer.",
        "NumPy に `np.{name}` はありません|つづりを確かめてください。活性化関数などは NumPy に含まれていないので、式から自分で書くか、前の課題の解答を呼び出します。",
    ),
    "crash.index": (
        "an index on this line is out of range|Python says: `{error}`. Check the first and the last value that the index can take, also for the edge cases in the exercise's text.",
        "この行の添字が範囲を超えています|エラー: `{error}`。問題文にある特別な場合も含めて、添字が取りうる最初と最後の値を確かめましょう。",
    ),
    "syntax.symbol": (
        "`{character}` is a sign from the formula, not from Python|Write the operation with Python's operators, such as `*`, `@` and `**`, or with a NumPy function.",
        "`{character}` は数式の記号で、Python では使えません|`*`、`@`、`**` などの演算子か、NumPy の関数で書いてください。",
    ),
    "crash.sequence-as-array": (
        "a tuple or a list is used as an array|If a function returns several things, unpack them first; a list that you built becomes an array with `np.array` or `np.stack`. Python says: `{error}`.",
        "タプルやリストを配列として使っています|複数の値を返す関数なら、まず分けて受け取ってください。自分で作ったリストは `np.array` や `np.stack` で配列にできます。エラー: `{error}`。",
    ),
    "crash.none-used": (
        "`None` is used as if it were a value|Either an optional argument was left out and that case is not handled, or a call before this returned nothing. Python says: `{error}`.",
        "`None` を値として使っています|省略可能な引数が省略された場合を扱っていないか、その前の呼び出しが何も返していません。エラー: `{error}`。",
    ),
    "crash.no-attribute": (
        "there is no `.{name}` on this object|Check the spelling, and what kind of object stands before the dot. Python says: `{error}`.",
        "このオブジェクトに `.{name}` はありません|つづりと、ドットの前にあるものの種類を確かめてください。エラー: `{error}`。",
    ),
    "crash.float-size": (
        "a float is used as a size or an index|`/` always gives a float, even for `8 / 2`. Sizes and indices need `//`.",
        "浮動小数点数をサイズや添字に使っています|`/` の結果は、`8 / 2` でも浮動小数点数です。サイズや添字には `//` を使います。",
    ),
    "crash.scalar-function": (
        "an array is given where only one number fits|Functions of `math`, and `float` and `int`, take a single number. NumPy's functions take whole arrays.",
        "数値 1 つしか受け取れないところに配列を渡しています|`math` の関数や `float`、`int` が受け取るのは数値 1 つです。配列には NumPy の関数を使います。",
    ),
    "crash.not-callable": (
        "something that is not a function is called|A variable may have taken a function's name, a `*` may be missing before a parenthesis, or `()` may stand for `[]`. Python says: `{error}`.",
        "関数でないものを呼び出しています|変数名が関数名と重なっている、括弧の前の `*` が抜けている、`[]` のつもりで `()` を書いている、などが考えられます。エラー: `{error}`。",
    ),
    "crash.not-called": (
        "a function is used without being called|Its name alone is the function itself; its result needs `(...)`. Python says: `{error}`.",
        "関数を呼び出さずに使っています|名前だけでは関数そのものを指します。結果を得るには `(...)` が必要です。エラー: `{error}`。",
    ),
    "crash.shape-not-tuple": (
        "the shape is not given as one tuple|`np.zeros(3, 4)` reads 4 as the data type. A shape needs its own parentheses: `np.zeros((3, 4))`.",
        "形状が 1 つのタプルになっていません|`np.zeros(3, 4)` では 4 がデータ型とみなされます。形状は `np.zeros((3, 4))` のように括弧でまとめます。",
    ),
    "crash.bad-call": (
        "`{name}` is called with the wrong arguments|Compare the call with that function's signature. Python says: `{error}`.",
        "`{name}` に渡す引数が違います|その関数の引数の並びと見比べてください。エラー: `{error}`。",
    ),
    "crash.integer-power": (
        "an integer is raised to a negative integer power|NumPy refuses, because the result is no integer. Make the base a float.",
        "整数を負の整数でべき乗しています|結果が整数にならないため、NumPy はエラーにします。底を浮動小数点数にしてください。",
    ),
    "crash.integer-array": (
        "real numbers are stored into an integer or boolean array|An operation in place cannot change an array's type. Make a new array of floats.",
        "整数や真偽値の配列に実数を書き込んでいます|インプレース演算では配列の型を変えられません。浮動小数点数の配列を新しく作ってください。",
    ),
    "crash.caret": (
        "`^` is not a power|In Python `^` is a bitwise exclusive or. A power is written `**`.",
        "`^` はべき乗ではありません|Python の `^` はビットごとの排他的論理和です。べき乗は `**` と書きます。",
    ),
    "crash.unpack": (
        "the number of names does not fit the number of values|Count what the right-hand side really gives. Python says: `{error}`.",
        "受け取る変数の数と値の数が合いません|右辺が実際にいくつの値を返すか数えてみましょう。エラー: `{error}`。",
    ),
    "crash.key": (
        "there is no key `{key}`|Keys must be spelled exactly as in the exercise, capitals included. It has {keys}.",
        "`{key}` というキーはありません|キーは大文字・小文字も含めて問題文のとおりに書きます。使えるのは {keys} などです。",
    ),
    "crash.nested-key": (
        "`{key}` is looked up in the wrong dictionary|The dictionaries are nested, and this key belongs to another level.",
        "`{key}` を探す辞書が違います|辞書は入れ子になっていて、このキーは別の階層にあります。",
    ),
    "crash.recursion": (
        "the function calls itself without end|Perhaps another function of a similar name was meant.",
        "関数が自分自身を際限なく呼び出しています|名前の似た別の関数を呼ぶつもりだったのかもしれません。",
    ),
    "crash.input": (
        "the function waits for `input()`|Nobody types during grading. Everything that it needs is in its arguments.",
        "関数が `input()` の入力を待っています|採点中に入力する人はいません。必要なものはすべて引数で渡されます。",
    ),
    "crash.exit": (
        "the function calls `exit`|That ends the program instead of giving a result. Use `return`.",
        "関数が `exit` を呼んでいます|結果を返さずにプログラムが終わってしまいます。`return` を使ってください。",
    ),
    "crash.forbidden": (
        "the code tries something that is not allowed during grading|Answers cannot open other files, use the network or start programs. Python says: `{error}`.",
        "採点中には許可されていない操作をしています|解答から、ほかのファイルを開く、ネットワークを使う、プログラムを起動する、といったことはできません。エラー: `{error}`。",
    ),
    "crash.shapes": (
        "the shapes on this line do not fit together|NumPy says: `{error}`. The slip may be on an earlier line that made one of them.",
        "この行で配列の形状が合いません|エラー: `{error}`。原因は、その配列を作った前の行にあるかもしれません。",
    ),
    "crash.other": (
        "the function stops with an error|Python says: `{error}`.",
        "関数がエラーで止まります|エラー: `{error}`。",
    ),
    "syntax.wide-character": (
        "`{character}` is a full-width or typographic character|Python only knows the plain `{plain}`, so it cannot read this cell. Switch the input method to half-width and type it again.",
        "`{character}` は全角などの文字です|Python が読めるのは半角の `{plain}` だけなので、このセルは実行できません。半角入力に切り替えて打ち直してください。",
    ),
    "syntax.wide-space": (
        "this line has a full-width or non-breaking space|It looks like any blank, but Python cannot read it. Delete the blanks on this line and type them again in half-width.",
        "この行に全角スペースなどの特殊な空白があります|見た目は普通の空白ですが、Python には読めません。この行の空白を消して、半角で打ち直してください。",
    ),
    "syntax.indentation": (
        "the indentation is wrong|The lines of a function or a block must all start at the same depth. Python says: `{error}`.",
        "インデントが正しくありません|関数やブロックの中の行は、同じ深さにそろえます。エラー: `{error}`。",
    ),
    "syntax.other": (
        "this is a syntax error|Python cannot read the cell, so the function does not exist. It says: `{error}`.",
        "構文エラーです|Python がセルを読めないため、関数が定義されません。エラー: `{error}`。",
    ),
    "stopped.time": (
        "the function was stopped after {limit} seconds|The inputs are tiny, so look for a loop that never ends, or for something that waits.",
        "{limit} 秒たっても終わらないため、実行を止めました|入力はごく小さいので、終わらないループや、何かを待っている処理がないか探してください。",
    ),
    "stopped.memory": (
        "the function used more than {limit} MB of memory|The inputs are tiny, so look for a list that keeps growing, or for a huge shape.",
        "メモリを {limit} MB より多く使ったため、実行を止めました|入力はごく小さいので、増え続けるリストや巨大な形状がないか探してください。",
    ),
    "stopped.output": (
        "the function printed more than {limit} MB|Look for a `print` in a loop that never ends.",
        "出力が {limit} MB を超えたため、実行を止めました|終わらないループの中に `print` がないか探してください。",
    ),
    "stopped.result": (
        "the function returned more than {limit} MB|The expected result is tiny. Check the shape of what you return.",
        "戻り値が {limit} MB を超えています|期待される結果はごく小さなものです。返している配列の形状を確かめてください。",
    ),
    "stopped.files": (
        "the function wrote too many files, or more than {limit} MB|An answer needs no files: it only returns its result.",
        "書き込んだファイルが多すぎるか、{limit} MB を超えたため、実行を止めました|解答にファイルは必要ありません。結果を返すだけで十分です。",
    ),
    "stopped.exit": (
        "the code ended the Python process|No result came back. Look for a call such as `os._exit`.",
        "コードが Python のプロセスを終了させました|結果が返ってきませんでした。`os._exit` などの呼び出しがないか探してください。",
    ),
    "stopped.crash": (
        "Python itself crashed while it ran this answer|No result came back. Look for low-level calls, such as `ctypes` or `as_strided`.",
        "この解答の実行中に Python 自体が異常終了しました|結果が返ってきませんでした。`ctypes` や `as_strided` などの低水準の呼び出しがないか探してください。",
    ),
}
