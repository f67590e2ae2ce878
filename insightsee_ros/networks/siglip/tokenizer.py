"""The publisher's tokenizer, cut down to the pieces that occur in one text.

Loading all 256,000 pieces takes 300 MB, and holds the GIL for seconds, in which a node would lose frames.
"""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

_PAD, _END = 0, 1
_SPACE = "\N{LOWER ONE EIGHTH BLOCK}"


def write_pieces(published: Path, target: Path) -> None:
    """A table with each piece of tokenizer.json, and the ranked merges that make it."""
    model, merges = json.loads(published.read_bytes())["model"], defaultdict(list)
    for rank, (left, right) in enumerate(model["merges"]):
        merges[left + right].append((rank, left, right))
    target.unlink(missing_ok=True)
    with closing(sqlite3.connect(target)) as connection, connection:
        connection.execute("CREATE TABLE pieces (piece TEXT PRIMARY KEY, id INTEGER, merges TEXT) WITHOUT ROWID")
        rows = ((piece, number, json.dumps(merges[piece])) for piece, number in sorted(model["vocab"].items()))
        connection.executemany("INSERT INTO pieces VALUES (?, ?, ?)", rows)


def padded_tokens(text: str, pieces: Path, length: int) -> list[int]:
    """The result is longer than `length` if the text is."""
    from tokenizers import Tokenizer, models

    text = _SPACE.join(text.split())
    wanted = {text[start:end] for start in range(len(text)) for end in range(start + 1, len(text) + 1)}
    wanted |= {f"<0x{byte:02X}>" for byte in text.encode()}  # these spell a character that is no piece
    with closing(sqlite3.connect(f"{pieces.absolute().as_uri()}?immutable=1", uri=True)) as connection:
        rows = [row for piece in wanted for row in connection.execute("SELECT * FROM pieces WHERE piece = ?", [piece])]
    merges = [(left, right) for _, left, right in sorted(merge for *_, own in rows for merge in json.loads(own))]
    model = models.BPE({piece: number for piece, number, _ in rows}, merges, byte_fallback=True)
    tokens = [*Tokenizer(model).encode(text).ids, _END]
    return tokens + [_PAD] * (length - len(tokens))
