"""From datasets to the tables that commands print and chapters read."""
