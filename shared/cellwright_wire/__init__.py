"""The models and error codes of the public API. The server and the client share them."""
