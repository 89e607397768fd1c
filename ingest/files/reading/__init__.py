"""Opening files and reading their lines, rows and objects, whatever they mean."""
