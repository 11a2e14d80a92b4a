"""The project of a new device."""
