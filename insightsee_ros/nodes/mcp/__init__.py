"""`insightsee mcp`: the node as tools for a language-model planner."""
