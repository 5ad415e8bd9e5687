"""What ids mean: names, types, constants, source lines, control flow and requirements."""
