"""Benchmark cases. Every module in this package is imported, and its `@register_case` functions are run.

Import peers, and names that `docs/library.md` does not show, inside the case that needs them: a module must
load without the `bench` dependency group, and against the checkout that `--baseline` names.
"""
