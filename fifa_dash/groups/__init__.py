"""From a Graph to findings: detect, recognise, confirm, and put into words."""
