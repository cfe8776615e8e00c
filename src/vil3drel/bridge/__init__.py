"""Both ends of the ML-Agents protocol."""
