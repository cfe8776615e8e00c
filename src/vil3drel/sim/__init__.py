"""CAESAR: generated scenes, people who point at things in them, a renderer, and the dataset writer and reader."""
