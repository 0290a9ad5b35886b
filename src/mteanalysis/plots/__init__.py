"""The book's figures. They take tidy tables, and know nothing of chapters."""
