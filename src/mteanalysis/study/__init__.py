"""Makes a study, and runs the stages of its pipeline."""
