"""Test a group on rows that played no part in finding it."""
