"""What the guard needs from the rest of Donewell: lanes, the compiled policy and slow answers."""
