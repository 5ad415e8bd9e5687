"""What a host must know of a shader: resources, blocks and interfaces."""
