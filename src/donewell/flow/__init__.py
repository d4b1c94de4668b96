"""Work items, their steps and their budgets."""
