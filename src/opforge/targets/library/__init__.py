"""A library of custom operators: ATen's emitters, in frames of its own."""
