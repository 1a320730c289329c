"""From rows to summaries and intervals."""
