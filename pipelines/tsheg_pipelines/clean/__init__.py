"""From records to clean documents, and a reason for each one that is dropped."""
