"""Grammar JSON to model, and model to tables, stubs and headers. Standard library only."""
