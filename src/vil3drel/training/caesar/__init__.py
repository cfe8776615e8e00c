"""The baselines of the CAESAR paper: do the words and the gesture in these pictures mean the same object?"""
