"""The values that describe operators. None changes once it is made."""
