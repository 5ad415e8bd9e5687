"""`Module` and the functions that make one: the front of the layers below."""
