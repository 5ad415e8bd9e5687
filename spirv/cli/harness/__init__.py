"""The subcommands that run shaders, or a test on them: run, compare and reduce."""
