"""Parts of speech and predicates."""
