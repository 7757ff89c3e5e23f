"""A run: the folder that holds the motes' logs and the results read from them."""
