"""Finding the type and the kinds of each variable of a function, or else all of its obstacles."""

from typing import Any

from numba.core import typed_passes

from gym_bandits.engines.compiled.kinds import Flow
from gym_bandits.engines.compiled.refusing import Obstacle, Refusal
from gym_bandits.engines.compiled.values import UNKNOWN


def infer(state: Any) -> None:
    if state.metadata["obstacles"] or UNKNOWN in state.args:
        raise Refusal(*_obstacles(state))
    try:
        typed_passes.NopythonTypeInference().run_pass(state)
    except Exception as error:  # Numba keeps only the first refusal, and only its text
        if obstacles := _obstacles(state):
            raise Refusal(*obstacles) from error
        raise
    flow = Flow(state)
    if state.metadata["function"].checked:
        flow.run()
    if flow.lists.too_narrow:
        flow.lists.widen()
        state.return_type = None  # or else Numba would convert the result to what it was before
        infer(state)
    elif flow.obstacles:
        raise Refusal(*flow.obstacles)
    else:
        state.metadata.update(kinds=flow.kinds, returned=flow.returned())


def _obstacles(state: Any) -> list[Obstacle]:
    """Type all that can be typed, and try each call on that."""
    typed_passes.PartialTypeInference().run_pass(state)
    return Flow(state).run().obstacles
