"""The release. Both distributions, the client's and the whole product's, read it from here."""

VERSION = "0.1.0"
