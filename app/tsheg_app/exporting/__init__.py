"""`tsheg export`: a build in the formats of other tools."""
