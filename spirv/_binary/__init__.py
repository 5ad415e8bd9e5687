"""A binary as a sequence of instructions, and as numbers in text."""
