"""Pairing predictions with cases, and taking each pair from its files to a row."""
