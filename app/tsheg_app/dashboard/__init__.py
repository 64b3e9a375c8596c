"""`tsheg dashboard`: a server that only reads."""
