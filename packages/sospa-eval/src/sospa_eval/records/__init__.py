"""What settings, scenes and results are. Nothing here reads a file or draws."""
