"""Taking the log out whole, and erasing from it."""
