"""Finding the type and the kinds of each variable of a function, or else all of its obstacles."""

from typing import Any

from numba.core import typed_passes

from gym_bandits.engines.compiled.kinds import Flow
from gym_bandits.engines.compiled.refusing import Refusal
from gym_bandits.engines.compiled.values import UNKNOWN


def infer(state: Any) -> None:
    is_obstructed = bool(state.metadata["obstacles"]) or UNKNOWN in state.args
    error = None if is_obstructed else _error_in_typing(state)
    if is_obstructed or error:
        # Numba keeps only the text of the first refusal, so type what can be, and try each call.
        typed_passes.PartialTypeInference().run_pass(state)
    flow = Flow(state)
    if is_obstructed or error or state.metadata["function"].checked:
        flow.run()
    if flow.lists.too_narrow:
        flow.lists.widen()
        state.return_type = None  # or else Numba would convert the result to what it was before
        infer(state)
    elif is_obstructed or flow.obstacles:
        raise Refusal(*flow.obstacles)
    elif error:
        raise error
    else:
        state.metadata.update(kinds=flow.kinds, returned=flow.returned())


def _error_in_typing(state: Any) -> Exception | None:
    try:
        typed_passes.NopythonTypeInference().run_pass(state)
    except Exception as error:
        return error
    return None
