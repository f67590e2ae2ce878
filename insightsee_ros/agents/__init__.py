"""The describer, the reasoners and the decider; their prompts; reading their replies."""
