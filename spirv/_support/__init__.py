"""Files, escaping, text tables and the display hook. Nothing here knows SPIR-V."""
