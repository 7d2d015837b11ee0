"""How the solver's functions are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba.extending import overload, register_jitable

Result = TypeVar("Result")

# Kernels never allocate, so Numba needn't count references to their many arrays.
# They are compiled into `driver.answer`, and cached with it.
_OPTIONS = {
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
}

kernel = register_jitable(**_OPTIONS)


def by_type(kernels: dict[type, Callable[..., Result]]) -> Callable[..., Result]:
    """The kernel for the named tuple that comes first. The others aren't compiled."""

    def chosen(*arguments: Any) -> Result:
        return kernels[type(arguments[0])](*arguments)

    overload(chosen, jit_options=_OPTIONS, strict=False)(
        lambda *types: kernels[types[0].instance_class]
    )
    return chosen
