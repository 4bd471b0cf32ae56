"""What is fitted to the scores of each class."""
