"""The command line, and the driver that runs the stages of a build in order."""
