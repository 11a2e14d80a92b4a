"""One package per output family. Each is a pure function from the model to files."""
