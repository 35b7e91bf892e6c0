"""Small, general edits to a student's code. None of them knows an exercise."""

from autograder.engine.diagnose.edits import arithmetic, axes, flow, names

# The search has a fixed budget and takes the first edit that works, so the likeliest and cheapest come first.
GENERATORS = (
    axes.keepdims,
    flow.conditions,
    flow.none_guards,
    names.dictionaries,
    names.outside_names,
    flow.discarded_results,
    flow.returns,
    axes.transposes,
    axes.shape_index,
    flow.tuples,
    names.dropped_arguments,
    axes.axis,
    names.functions,
    names.argument_order,
    names.unused_variables,
    names.keys,
    flow.misdirected_results,
    flow.indentation,
    arithmetic.operators,
    arithmetic.parentheses,
    arithmetic.number_types,
    names.extra_arguments,
    arithmetic.constants,
    arithmetic.extra_steps,
    axes.missing_transpose,
    axes.indexing,
    flow.accumulation,
    flow.statement_order,
    arithmetic.missing_terms,
    names.other_variables,
    names.ignored_variables,
    axes.new_axis,
    arithmetic.missing_steps,
    arithmetic.missing_factors,
)

# Edits that cannot hide another mistake. They count as found as soon as they bring the answer closer.
CERTAIN = {"keepdims", "none-test", "none-guard", "return-order", "no-return", "leftover-raise", "keyword", "caret"}
CERTAIN |= {"torch-transpose", "not-unpacked", "not-a-pair", "attribute-key", "unpack-dict"}
# Edits that add or take away a step. They can mend a result without touching what went wrong.
COMPENSATING = {"missing-step", "missing-term", "missing-transpose", "sign", "condition", "off-by-one", "new-axis"}
REMOVING = {"extra-step", "extra-statement", "extra-argument"}
