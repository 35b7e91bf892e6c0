"""Small, general edits to a student's code. None of them knows an exercise."""

from autograder.engine.diagnose.edits import arithmetic, axes, flow, names, traps

# The search has a fixed budget and takes the first edit that works, so the likeliest and cheapest come first.
LIKELY = (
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
    traps.shared_objects,
    traps.surprising_defaults,
    arithmetic.extra_steps,
    names.argument_order,
    names.unused_variables,
    names.keys,
    flow.misdirected_results,
    flow.indentation,
    arithmetic.operators,
    arithmetic.parentheses,
)
LESS_LIKELY = (
    arithmetic.number_types,
    names.extra_arguments,
    arithmetic.constants,
    axes.missing_transpose,
    axes.indexing,
    flow.accumulation,
    flow.statement_order,
    traps.reused_names,
    arithmetic.missing_terms,
    names.other_variables,
    names.ignored_variables,
    traps.slices,
    axes.new_axis,
    traps.counts,
    arithmetic.missing_steps,
    arithmetic.missing_factors,
)

# Edits that cannot hide another mistake. They count as found as soon as they bring the answer closer.
CERTAIN = {"keepdims", "none-test", "none-guard", "return-order", "no-return", "leftover-raise", "keyword", "caret"}
CERTAIN |= {"torch-transpose", "not-unpacked", "not-a-pair", "attribute-key", "unpack-dict"}
# Edits that add or take away a step. They can mend a result without touching what went wrong.
COMPENSATING = {"missing-step", "missing-term", "missing-transpose", "sign", "condition", "new-axis"}
# Edits that can pass a case merely because two of its sizes are equal.
LUCKY = {"size", "axis", "no-axis", "constant", "hard-coded", "leading-axes", "index", "swapped-axes", "operator"}
REMOVING = {"extra-step", "extra-statement", "extra-argument"}
