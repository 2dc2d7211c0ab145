"""The numba decorator that every kernel uses.

Kernels release the GIL and run on a thread pool, because numba's `parallel=True` aborts when two
threads call it. Kernels that call each other share a file, because the cache misses edits elsewhere.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast, overload

import numba
import numpy as np
from numba.core import event

from jinlin.core import progress

Integer = int | np.int64
"""Inside a kernel the two are one type. Passing `np.int64` avoids a second compilation for a literal."""

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, fastmath: bool = False, inline: bool = False) -> Callable[[Function], Function]: ...
def kernel(
    function: Function | None = None, /, *, fastmath: bool = False, inline: bool = False
) -> Function | Callable[[Function], Function]:
    """Decorate `function` so that it is compiled at its first call, and cached on disk.

    Args:
        function: The function, when the decorator is used without arguments.
        fastmath: Allow floating-point operations to be reordered.
        inline: Inline it into other kernels, without the reference counting that would double its time.
            Such a function cannot allocate.
    """

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(
            function,
            nogil=True,
            fastmath=fastmath,
            error_model="numpy",
            forceinline=inline,
            _nrt=not inline,  # numba has no public option that disables reference counting.
            no_cfunc_wrapper=True,
        )
        with suppress(RuntimeError):  # No cache directory is writable, so each process compiles.
            compiled.enable_caching()
        return cast(Function, compiled)

    return compile_lazily(function) if function else compile_lazily


@cache
def _report_compilation_once() -> None:
    progress.report_note("Compiling for this machine. Later runs skip this.")


class _CompilationListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("jinlin."):
            _report_compilation_once()

    def on_end(self, ended: Any) -> None:
        """numba's listeners must define both events."""


event.register("numba:compile", _CompilationListener())
