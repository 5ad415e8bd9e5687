"""A grammar: its JSON, its model, the tables that the core reads, and `Grammar`."""
