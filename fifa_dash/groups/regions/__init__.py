"""Regions of the input space, and how their shapes are fitted by penalised likelihood."""
