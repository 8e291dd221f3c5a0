"""`tune`: finds the panel that earns its cost, from one answer by each candidate to each row."""
