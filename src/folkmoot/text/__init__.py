"""Pure functions on text: tokens, names, schemas, prompt templates, and cleaning a reply."""
