"""Studies with real participants: their design, their links, and who does which task under which condition."""
