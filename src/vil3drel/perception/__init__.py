"""From frames and clouds to named objects, the object map, and people."""
