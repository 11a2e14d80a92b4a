"""The C calling conventions: the bindings' ABI, and AOTInductor's."""
