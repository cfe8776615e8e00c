"""Relations as predicates, the grammar, and descriptions that tell objects apart."""
