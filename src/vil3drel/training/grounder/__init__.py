"""Trains the grounding network on generated and real sentences."""
