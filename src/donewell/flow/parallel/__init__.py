"""Several items at once: the backlog, their numbers, and a worktree for each."""
