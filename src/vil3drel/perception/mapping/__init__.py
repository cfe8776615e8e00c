"""The object map: what was seen where, under ids that last."""
