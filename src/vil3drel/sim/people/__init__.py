"""Avatars, and how they turn, look and point. No GL."""
