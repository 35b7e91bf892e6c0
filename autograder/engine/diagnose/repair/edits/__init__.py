"""Small, general edits to a student's code. None of them knows an exercise."""

from autograder.engine.diagnose.repair.edits import arithmetic, axes, flow, names, pitfalls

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
    pitfalls.shared_objects,
    pitfalls.surprising_defaults,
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
    pitfalls.reused_names,
    arithmetic.missing_terms,
    names.other_variables,
    names.ignored_variables,
    pitfalls.slices,
    axes.new_axis,
    pitfalls.counts,
    arithmetic.missing_steps,
    arithmetic.missing_factors,
)
