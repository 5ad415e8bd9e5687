"""`spirv.call`: one function of a shader, on arrays of arguments."""
