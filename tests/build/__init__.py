"""A regular package, so that an installed `build` does not hide it from the tests that borrow its cluster."""
