- id: opforge-check
  name: opforge check
  description: Report every mistake in PyTorch operator files.
  entry: opforge check
  language: python
  files: (^|/)(native_functions|ops)\.yaml$
