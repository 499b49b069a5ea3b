"""The graph as a picture, and as GraphML for Cytoscape, Gephi or networkx."""

from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from fifa_dash.analysis.report.contents import Contents
from fifa_dash.render.figures.picture import picture

_TYPES = {int: "int", float: "double", str: "string"}


def write_png(contents: Contents, stream: BinaryIO) -> None:
    stream.write(picture(contents.drawing(contents.groups), contents.colouring))


def write_graphml(contents: Contents, stream: BinaryIO) -> None:
    graph, outcome = contents.analysis.graph, contents.analysis.dataset.outcome
    regions = {group.name: set(graph.nodes_of(group.members)) for group in contents.groups}
    x, y = contents.drawing([]).centres.round(1).T
    nodes = {
        "rows": graph.sizes,
        "error": outcome.mean_error(graph.grouping),
        "loss": outcome.mean_loss(graph.grouping),
        "colour": contents.colouring.colours,
        "x": x,
        "y": y,
        "groups": [
            "; ".join(name for name, region in regions.items() if node in region)
            for node in range(len(x))
        ],
    }
    shared = (graph.members @ graph.members.T)[*graph.links.T] if len(graph.links) else []
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    body = Element("graph", edgedefault="undirected")
    _add(root, body, "node", [{"id": f"n{node}"} for node in range(len(x))], nodes)
    ends = [{"source": f"n{one}", "target": f"n{other}"} for one, other in graph.edges]
    _add(root, body, "edge", ends, {"shared_rows": np.asarray(shared, int)})
    root.append(body)
    indent(root)
    ElementTree(root).write(stream, "utf-8", xml_declaration=True)


def _add(
    root: Element, body: Element, tag: str, items: list[dict[str, str]], columns: dict[str, Any]
) -> None:
    elements = [SubElement(body, tag, item) for item in items]
    for name, column in columns.items() if elements else ():
        values = np.asarray(column).tolist()
        key = {"id": name, "for": tag, "attr.name": name, "attr.type": _TYPES[type(values[0])]}
        SubElement(root, "key", key)
        for element, value in zip(elements, values, strict=True):
            SubElement(element, "data", key=name).text = str(value)
