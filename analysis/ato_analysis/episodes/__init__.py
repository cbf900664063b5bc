"""Episode rows, and the file that holds them."""
