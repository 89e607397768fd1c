"""One file for each page. A function marked with `@page` appears in the menu by itself."""
