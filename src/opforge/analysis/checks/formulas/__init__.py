"""Checks of a derivatives file against its operators."""

from opforge.analysis.checks.formulas.entries import check_entries

__all__ = ["check_entries"]
