"""Work that crosses domains. Only these functions take the whole `Plane`."""
