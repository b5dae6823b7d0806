"""What the plane says to nodes and to the key service, and the formats that pass between them."""
