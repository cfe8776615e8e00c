"""Scenes with sentences about them: the public benchmarks in each of their layouts, and users' own."""
