"""The network: a transformer encoder in ModernBERT's shape, with a head for each task. A bundle holds it in int8."""

import json
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from tsheg.compiled import Array, Arrays
from tsheg.large.pieces import HASH_BASE, REACH, WINDOW, WORD_LENGTHS
from tsheg.large.scores import CUTS, ENTITY_LABELS, PREDICATE_LABELS
from tsheg.layers.arguments import ROLES

_HEAD_WIDTH = 64
_LINK_RANK = 64
_DROPOUT = 0.1
_IMPOSSIBLE = -1e4


class Shape(NamedTuple):
    pieces: int
    width: int  # a multiple of 64, which is one attention head's
    layers: int
    inner: int


class Block(nn.Module):
    """Attention with rotary positions, and then a gated GELU."""

    def __init__(self, shape: Shape, is_first: bool) -> None:
        super().__init__()
        width = shape.width
        self.attention_norm = nn.Identity() if is_first else nn.LayerNorm(width, bias=False)
        self.attention_in = nn.Linear(width, 3 * width, bias=False)
        self.attention_out = nn.Linear(width, width, bias=False)
        self.feed_norm = nn.LayerNorm(width, bias=False)
        self.feed_in = nn.Linear(width, 2 * shape.inner, bias=False)
        self.feed_out = nn.Linear(shape.inner, width, bias=False)

    def forward(self, states: Tensor, rotation: Tensor, apart: Tensor) -> Tensor:
        projected = self.attention_in(self.attention_norm(states)).unflatten(-1, (3, -1, _HEAD_WIDTH))
        plain, values = projected[:, :, :2], projected[:, :, 2].transpose(1, 2)
        cosine, sine = rotation.to(projected.dtype)
        queries, keys = torch.addcmul(plain * cosine, plain.roll(_HEAD_WIDTH // 2, -1), sine).permute(2, 0, 3, 1, 4)
        # Written out, because torch's fused attention does not use a CPU's bfloat16 instructions.
        weights = (queries @ keys.mT).add_(apart.to(values.dtype)).softmax(-1)
        attended = self.attention_out((weights @ values).transpose(1, 2).flatten(2))
        states = states + functional.dropout(attended, _DROPOUT, self.training)
        signal, gate = self.feed_in(self.feed_norm(states)).chunk(2, -1)
        fed: Tensor = self.feed_out(functional.gelu(signal.contiguous()) * gate)
        return states + functional.dropout(fed, _DROPOUT, self.training)


class Encoder(nn.Module):
    rotation: Tensor
    dictionary: Tensor

    def __init__(self, shape: Shape, dictionary: Array) -> None:
        super().__init__()
        self.embedding = nn.Embedding(shape.pieces, shape.width)
        self.first_norm = nn.LayerNorm(shape.width, bias=False)
        self.matches = nn.Linear(sum(WORD_LENGTHS), shape.width, bias=False)
        self.blocks = nn.ModuleList(Block(shape, number == 0) for number in range(shape.layers))
        self.last_norm = nn.LayerNorm(shape.width, bias=False)
        for weights in self.parameters():
            if weights.ndim == 2:
                nn.init.normal_(weights, std=0.02)
        nn.init.zeros_(self.matches.weight)
        angles = torch.outer(torch.arange(WINDOW), 10_000 ** -(torch.arange(0, _HEAD_WIDTH, 2) / _HEAD_WIDTH))
        turns = torch.stack([angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], 1)])
        # Queries and keys each take half of attention's scale here.
        self.register_buffer("rotation", turns[:, :, None, None] * _HEAD_WIDTH**-0.25, persistent=False)
        self.register_buffer("dictionary", torch.from_numpy(dictionary))

    def _matched(self, ids: Tensor, texts: Tensor) -> Tensor:
        """For each length of word and each place in it, whether the piece stands there in a dictionary word."""
        hashes, places, matched = ids, torch.arange(ids.shape[1], device=ids.device), []
        for length in WORD_LENGTHS:
            hashes = hashes * HASH_BASE + ids.roll(1 - length, 1)
            nearest = torch.searchsorted(self.dictionary, hashes).clamp(max=len(self.dictionary) - 1)
            whole = (texts == texts.roll(1 - length, 1)) & (places + length <= len(places))
            begins = (self.dictionary[nearest] == hashes) & whole
            matched += [begins.roll(place, 1) for place in range(length)]
        return torch.stack(matched, -1)

    def forward(self, ids: Tensor, texts: Tensor, with_dictionary: bool = True) -> Tensor:
        """`texts` numbers each piece's text, and padding is one more. A piece sees only its own text."""
        states = self.first_norm(self.embedding(ids))
        if with_dictionary:
            states = states + 4 * self.matches(self._matched(ids, texts).to(states.dtype))
        apart = (texts[:, None, :, None] != texts[:, None, None, :]).bfloat16() * _IMPOSSIBLE
        for block in self.blocks:
            states = block(states, self.rotation[:, : ids.shape[1]], apart)
        return torch.as_tensor(self.last_norm(states))


def _ahead(values: Tensor, beyond: float = 0) -> Tensor:
    """From [window, piece, ...] to [window, piece, ..., REACH]: the values of the pieces that follow each."""
    padding = values.new_full((len(values), REACH, *values.shape[2:]), beyond)
    return torch.cat([values[:, 1:], padding], 1).unfold(1, REACH, 1)


class LinkHead(nn.Module):
    """Each piece chooses no verb, or else a role and one of the next REACH pieces."""

    def __init__(self, width: int) -> None:
        super().__init__()
        roles = len(ROLES)
        self.none = nn.Linear(width, 1)
        self.head = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, roles * (_LINK_RANK + 1)))
        self.verb = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, _LINK_RANK + roles + 1))
        self.distance = nn.Parameter(torch.zeros(roles, REACH))

    def forward(self, states: Tensor, texts: Tensor) -> Tensor:
        heads, head_scores = self.head(states).unflatten(-1, (len(ROLES), -1)).split([_LINK_RANK, 1], -1)
        verbs, verb_scores, verb_odds = self.verb(states).split([_LINK_RANK, len(ROLES), 1], -1)
        length = states.shape[1]
        later = (torch.arange(length)[:, None] + torch.arange(1, REACH + 1)).clamp(max=length - 1).to(states.device)
        pairs = torch.einsum("whrk,wvk->whrv", heads, verbs)
        scores = pairs.gather(3, later[:, None].expand(*pairs.shape[:3], REACH)).float() / _LINK_RANK**0.5
        scores = scores + head_scores.float() + _ahead(verb_scores.float()) + 4 * self.distance.float()
        # A verb is less likely the more verbs stand before it.
        is_verb = _ahead(verb_odds.float().sigmoid())
        scores = scores - 2 * (is_verb.cumsum(-1) - is_verb)
        scores = scores.masked_fill((_ahead(texts, -2) != texts[..., None])[:, :, None], _IMPOSSIBLE)
        # Few pieces are arguments, so an untrained head leans that way.
        return torch.cat([self.none(states).float() + 7, scores.flatten(2)], -1)


class Network(nn.Module):
    def __init__(self, shape: Shape, tokenizer: Tokenizer, dictionary: Array, tags: list[str]) -> None:
        super().__init__()
        self.shape, self.tokenizer, self.tags = shape, tokenizer, tags
        self.encoder = Encoder(shape, dictionary)
        sizes = {"cuts": len(CUTS), "tags": len(tags), "affix_tags": len(tags)}
        sizes |= {"predicates": PREDICATE_LABELS, "entities": ENTITY_LABELS}
        self.labels = nn.ModuleDict({name: nn.Linear(shape.width, size) for name, size in sizes.items()})
        self.links = LinkHead(shape.width)
        self.guesser = nn.Sequential(
            nn.Linear(shape.width, shape.width, bias=False), nn.GELU(), nn.LayerNorm(shape.width, bias=False)
        )
        self.piece_bias = nn.Parameter(torch.zeros(shape.pieces))

    def forward(self, ids: Tensor, texts: Tensor) -> dict[str, Tensor]:
        return self.logits(self.encoder(ids, texts), texts)

    def logits(self, states: Tensor, texts: Tensor) -> dict[str, Tensor]:
        """Each head's, as [window, piece, label]."""
        states = functional.dropout(states, _DROPOUT, self.training)
        return {name: head(states).float() for name, head in self.labels.items()} | {"links": self.links(states, texts)}

    def guess(self, states: Tensor) -> Tensor:
        """The logits of the piece that each state hides."""
        return functional.linear(self.guesser(states), self.encoder.embedding.weight, self.piece_bias).float()


def network_arrays(network: Network) -> Arrays:
    """The encoder's matrices are quantised to int8, with a scale for each row."""
    description = {"shape": network.shape._asdict(), "tags": network.tags, "tokenizer": network.tokenizer.to_str()}
    arrays: dict[str, Array] = {"description": np.frombuffer(json.dumps(description).encode(), np.uint8)}
    for name, tensor in network.state_dict().items():
        arrays[name] = values = tensor.cpu().numpy()
        if values.ndim == 2 and name.startswith("encoder."):
            scales = np.maximum(np.abs(values).max(axis=1, keepdims=True) / 127, 1e-12)
            arrays |= {name: np.round(values / scales).astype(np.int8), f"{name}.scales": scales}
        elif values.ndim == 2:
            arrays[name] = values.astype(np.float16)
    return arrays


def network_from(arrays: Arrays) -> Network:
    """In float32, on the CPU."""
    description = json.loads(arrays["description"].tobytes())
    tokenizer = Tokenizer.from_str(description["tokenizer"])
    network = Network(Shape(**description["shape"]), tokenizer, arrays["encoder.dictionary"], description["tags"])
    weights = {name: arrays[name] * arrays.get(f"{name}.scales", 1) for name in network.state_dict()}
    network.load_state_dict({name: torch.from_numpy(values) for name, values in weights.items()})
    return network
