"""The release number, apart from the root so that every layer can import it."""

__version__ = "1.1.0"
