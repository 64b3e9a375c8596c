"""Arguments: links from a verb to the head word of each of its arguments."""

from tsheg.document import Argument
from tsheg.shapes import Links

ROLES = ("arg1", "arg2", "arg3", "light", "clause", "oblique", "complement")
ARGUMENTS = Links(
    "arguments", "argument", source="verb", target="head", label="role", labels=ROLES, search="role", record=Argument
)
