"""From text to entries with spans: YAML with positions, and the schema language."""
