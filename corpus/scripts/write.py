"""Writes the corpus: `python corpus/scripts/write.py [FOLDER]`. It replaces only files of its own names."""

import sys
from pathlib import Path

import codec_blocks
import convolutions
import elementwise
import movement
import normalisation
import policies
import scaling
from sketch import Sketch

from runner.graph.certificate import certify
from runner.graph.interpreter import interpret
from runner.graph.model import Graph
from runner.graph.vector import write_vector

TOPICS = (scaling, elementwise, convolutions, normalisation, movement, policies, codec_blocks)


def folder_for(graph: Graph) -> str:
    """By what a kernel needs to run the graph, so that a plan can select with globs."""
    certificate = certify(graph)
    if not certificate.widths:
        raise ValueError(certificate.why_not(64))
    if any(node.op == "igdn" for node in graph.nodes):
        return "igdn"
    if 32 in certificate.widths:
        return "32-bit"
    only_sums_are_wide = all(
        max(bound.bits for bound in (*node.operands, node.parameters, node.value)) <= 32
        and node.intermediate.bits <= 64
        for node in certificate.nodes.values()
    )
    return "wide-sums" if only_sums_are_wide else "64-bit"


def write(sketch: Sketch, root: Path) -> None:
    graph = sketch.graph()
    expected = interpret(graph, sketch.steps)
    if (expected.stop.node if expected.stop else None) != sketch.stop:
        raise ValueError(f"meant to stop at {sketch.stop}, but gave {expected.stop}")
    path = root / folder_for(graph) / f"{sketch.name}.json"
    write_vector(path, graph, sketch.steps, expected, sketch.note, sketch.shared)


def main(root: Path) -> None:
    sketches = [sketch for topic in TOPICS for family in topic.FAMILIES for sketch in family()]
    if len({sketch.name for sketch in sketches}) < len(sketches):
        raise ValueError("two vectors have one name")
    for sketch in sketches:
        try:
            write(sketch, root)
        except ValueError as error:
            error.add_note(f"in {sketch.name}")
            raise


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "graphs")
