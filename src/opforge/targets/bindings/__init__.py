"""Bindings for other languages. Each language builds on `c`."""
