"""How objects show themselves in terminals and notebooks."""
