// Linking this target is all that it takes. See width.c.
