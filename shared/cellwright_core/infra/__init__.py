"""The stores and services that the domains stand on."""
