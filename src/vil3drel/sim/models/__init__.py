"""The things that scenes are made of: meshes, where they come from, and the library that names them. No GL."""
