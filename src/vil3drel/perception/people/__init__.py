"""People from RGB-D, mostly by geometry: a head on shoulders, and an arm that ends in free space."""
