"""The smallest of language models. It learns from a file of pieces, and continues each line of standard input."""

import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

following = defaultdict(Counter)
for line in Path(sys.argv[1]).read_text("utf-8").splitlines():
    for piece, next_piece in pairwise(line.split()):
        following[piece][next_piece] += 1

for line in sys.stdin:
    pieces = line.split()
    while pieces and len(pieces) < 20 and pieces[-1] != "།" and following[pieces[-1]]:
        pieces.append(following[pieces[-1]].most_common(1)[0][0])
    print(*pieces)
