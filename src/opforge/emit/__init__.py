"""The code writer, and the pieces of C++ that several targets share."""
