"""Calls between Numba and operations, in both directions."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from numba import types
from numba.core import typing
from numba.core.registry import cpu_target
from numba.extending import models, register_model

from gym_bandits.engines.compiled.refusing import Refusal, Unsupported
from gym_bandits.engines.compiled.values import (
    UNKNOWN,
    Code,
    Kinds,
    Site,
    Type,
    Value,
    given,
    listed,
)


@cache
def _resolved(function: Any, arguments: tuple[Type, ...]) -> tuple[Type, Any]:
    context = cpu_target.typing_context
    callee = function if isinstance(function, types.Type) else context.resolve_value_type(function)
    return callee, context.resolve_function_type(callee, arguments, {})


def by_numba(
    function: Any, *args: Value, kinds: Kinds = None, receiver: Value | None = None
) -> Value:
    """Leave a call to Numba."""
    callee, signature = _resolved(function, tuple(arg.type for arg in args))
    if signature is None:
        raise Refusal(
            f"{getattr(function, '__name__', function)} does not compile for {listed(*args)}"
        )

    def emit(site: Site) -> Code:
        codes = [site.cast(arg, kind) for arg, kind in zip(args, signature.args, strict=False)]
        rest = [site.context.get_dummy_value() for _ in signature.args[len(args) :]]
        result = site.context.get_function(callee, signature)(
            site.builder, site.each(filter(None, [receiver])) + codes + rest
        )
        return site.context.get_dummy_value() if result is None else result

    return Value(signature.return_type, emit, kinds)


def numba_attribute(name: str, owner: Value) -> Value:
    kind = cpu_target.typing_context.resolve_getattr(owner.type, name)
    if kind is None:
        raise Refusal(f"{owner.type} has no .{name}")

    def emit(site: Site) -> Code:
        if isinstance(kind, types.BoundFunction):
            return site.borrowed(owner.type, site[owner])
        get = site.context.get_getattr(owner.type, name)
        return get(site.context, site.builder, owner.type, site[owner], name)

    return Value(kind, emit)


def numba_method(name: str, owner: Value, *args: Value) -> Value:
    return by_numba(numba_attribute(name, owner).type, *args, receiver=owner)


def called(name: str, operation: Any, args: Sequence[Value], keywords: dict[str, Value]) -> Value:
    try:
        result: Value = operation(*args, **keywords)
    except TypeError as error:
        form = ", ".join(f"{keyword}=" for keyword in keywords) or f"{len(args)} arguments"
        raise Unsupported(f"{name} does not compile with {form}") from error
    return result


class Callee:
    """Makes a function from values to a value callable by compiled code."""

    def __init__(self, operation: Callable[..., Value], name: str = "a call") -> None:
        self.operation, self.name = operation, name

    @property
    def _numba_type_(self) -> "CalleeType":
        return CalleeType(self.operation, self.name)


class CalleeType(types.Callable, types.Dummy):  # type: ignore[misc]
    def __init__(self, operation: Callable[..., Value], name: str = "a call") -> None:
        self.operation = operation
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.operation, self.name

    def apply(self, args: list[Value], keywords: dict[str, Value]) -> Value:
        return called(self.name, self.operation, args, keywords)

    def get_call_type(self, context: Any, args: Any, keywords: Any) -> Any:
        if UNKNOWN in (*args, *dict(keywords).values()):
            raise Refusal()
        by_name = {name: given(kind, None) for name, kind in dict(keywords).items()}
        result = self.apply([given(kind, None) for kind in args], by_name)
        return typing.signature(result.exact_type, *args, *dict(keywords).values())

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return self.operation


register_model(CalleeType)(models.OpaqueModel)
