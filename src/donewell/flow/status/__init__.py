"""Where all the work stands: a board for the terminal, and one page that adds the evidence."""
