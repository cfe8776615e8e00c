"""CAESAR: avatars, gestures, the renderer, settings and the dataset writer."""
