"""Running the stages' tasks with Apache Beam, and the shuffle between them."""
