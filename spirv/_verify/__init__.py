"""Whether a module is sound, and the problems that say why it isn't."""
