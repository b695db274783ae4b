"""Work that a trigger starts, as its author and through the same gate."""
