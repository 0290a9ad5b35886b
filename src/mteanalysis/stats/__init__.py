"""Numbers in, numbers out. Nothing here knows of MTE."""
