"""Reading the files that users write, with errors that name the place, and writing files whole."""
