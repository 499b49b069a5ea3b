"""Plotly figures, the colours of the graph, and the theme that they share."""
