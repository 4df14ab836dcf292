"""One detector a file. Each declares its behaviour, and knows nothing of the others."""
