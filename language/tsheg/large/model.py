"""Run the network over whole texts, on a CPU or a GPU."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from tsheg.compiled import Array, Arrays
from tsheg.errors import memory_errors
from tsheg.large.devices import precision_of
from tsheg.large.network import network_from
from tsheg.large.pieces import PADDING, REACH, WINDOW, Windows, pieces_of, windows_of
from tsheg.large.scores import CHOICES, SCORES
from tsheg.layers.refiner.device import CPU, GPU
from tsheg.text.atoms import Atoms

_GPU_BATCH = 256 * WINDOW  # pieces
_PADDED_TO = 32  # so that there are few shapes, each of which has its own compiled kernels


class LargeModel:
    def __init__(self, arrays: Arrays, gpu: bool = False, batch: int | None = None) -> None:
        """`batch` counts pieces. A CPU takes a window at a time, so a text's scores never depend on its neighbours."""
        self.device = GPU if gpu else CPU
        self.network = network_from(arrays).to(self.device, precision_of(self.device)).eval()
        self._batch = batch or (_GPU_BATCH if gpu else 1)

    def scores(self, codes: Array, atoms: Atoms) -> Array:
        """A record of SCORES for each atom. The texts are in the usual spelling, and each is read on its own."""
        pieces = pieces_of(self.network.tokenizer, codes, atoms)
        windows = windows_of(pieces.bounds)
        limits = np.append(windows.first[1:], len(pieces.ids))
        found = np.empty(len(pieces.ids), SCORES)
        for chosen, length in self._batches(windows):
            places = windows.start[chosen, None] + np.arange(length)
            padding = places >= windows.end[chosen, None]
            ids = np.where(padding, PADDING, pieces.ids.take(places, mode="clip"))
            kept = (places >= windows.first[chosen, None]) & (places < limits[chosen, None])
            with memory_errors(), torch.inference_mode():
                given = (torch.from_numpy(values).to(self.device) for values in (ids, padding.astype(np.int64)))
                found[places[kept]] = records_of(self.network(*given))[kept]
        return on_atoms(found, pieces.anchors)

    def _batches(self, windows: Windows) -> Iterator[tuple[Array, int]]:
        """Windows of like length, and the length that they are padded to."""
        lengths = -(-(windows.end - windows.start) // _PADDED_TO) * _PADDED_TO
        for length in np.unique(lengths).tolist():
            alike, size = np.flatnonzero(lengths == length), max(self._batch // length, 1)
            yield from ((alike[first : first + size], length) for first in range(0, len(alike), size))


def records_of(logits: dict[str, Tensor]) -> Array:
    """As SCORES, but with distances that count pieces. Only the likeliest choices leave the device."""
    fields = {name: values.log_softmax(-1) for name, values in logits.items()}
    for name in ("tags", "affix_tags"):
        fields[name], fields[f"{name}_chosen"] = fields[name].topk(CHOICES)
    fields["no_link"] = fields["links"][..., 0]
    fields["links"], links = fields["links"][..., 1:].topk(CHOICES)
    fields["link_roles"], fields["link_distances"] = links // REACH, links % REACH + 1
    records = np.empty(links.shape[:-1], SCORES)
    for name, values in fields.items():
        records[name] = values.half().cpu().numpy()
    return records


def on_atoms(records: Array, anchors: Array) -> Array:
    """From a record for each piece to one for each atom."""
    records = records[anchors]
    reached = anchors[np.searchsorted(anchors, anchors[:, None] + records["link_distances"], "right") - 1]
    verbs = np.searchsorted(anchors, reached)  # the first of the atoms that share an anchor
    records["link_distances"] = np.clip(verbs - np.arange(len(anchors))[:, None], 0, 255)
    return records
