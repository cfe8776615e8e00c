"""PyTorch definitions, and the one way to load and run them."""
