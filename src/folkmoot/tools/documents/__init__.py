"""Files as evidence: read, split, indexed and searched."""
