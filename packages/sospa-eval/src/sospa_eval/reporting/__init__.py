"""Presenting results: terminal text, tables for papers, and the HTML report."""
