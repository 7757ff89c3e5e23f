"""The average job on the laptop."""
