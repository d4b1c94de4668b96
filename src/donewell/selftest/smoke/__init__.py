"""`dw smoke`: the whole chain through the real Claude Code, in a throwaway project."""
