"""Schemas as Python signatures."""
