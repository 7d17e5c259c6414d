"""From a recipe to a dataset: batches of draws, their budget, and where they run."""
