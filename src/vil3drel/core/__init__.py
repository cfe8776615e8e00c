"""The data that every other package passes around. NumPy only."""
