"""The object catalogue, and generated layouts of rooms and tabletops. No GL."""
