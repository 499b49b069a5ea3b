"""Transparent classification: by itemsets that rows of one class share and no other has."""
