"""Measure speed and memory beside river and pymab, and print Markdown. Needs the bench extra.

Rivals take turns, and each keeps its best time, so that a busy machine hurts all alike.
"""

import sys
import tempfile
from functools import partial

from benchmarks.c import beside_c
from benchmarks.chooser import chooser
from benchmarks.contexts import contexts
from benchmarks.engines import engines
from benchmarks.kinds import kinds
from benchmarks.peers import single_steps, throughput
from benchmarks.processes import whole_processes
from benchmarks.scaling import scaling
from benchmarks.vector import vector

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"throughput": throughput, "steps": single_steps, "scaling": scaling}
        parts |= {"contexts": contexts, "engines": engines, "kinds": kinds, "vector": vector}
        parts |= {"c": partial(beside_c, scratch), "processes": partial(whole_processes, scratch)}
        parts["chooser"] = chooser
        for part in sys.argv[1:] or parts:
            parts[part]()
