"""An argument as Arrow holds it. `verb` and `head` are indexes into the sentence's tokens."""

import pyarrow as pa

ROLES = ("arg1", "arg2", "arg3", "light", "clause", "oblique", "complement")
ARGUMENT = pa.struct({"verb": pa.int32(), "head": pa.int32(), "role": pa.string()})
