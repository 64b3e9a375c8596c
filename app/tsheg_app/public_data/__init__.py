"""`tsheg datasets`: the public corpora that the shipped models learned from."""
