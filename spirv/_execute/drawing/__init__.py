"""`spirv.draw`: two stages, with the core's rasteriser between them."""
