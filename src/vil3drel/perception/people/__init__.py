"""People from RGB-D, by geometry: a head on shoulders, and an arm that ends in free space."""
