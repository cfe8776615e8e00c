"""Generates sentences that are true of generated or scanned scenes, to train the grounder on."""
