"""The notation for networks: the paper's, with more words. It is also how a network is saved."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, cast

from gcnn_engine.base.errors import InputError, check_choice
from gcnn_engine.nn.families import FAMILIES, Family

PAPER = "GC32-P4-GC64-P4-FC512"
MAX_LAYERS = 64

LayerKind = Literal["GC", "C", "FC", "L", "P", "U", "GAP", "LN", "BN", "D"]
WEIGHTED = "GC", "C", "FC", "L"
_WORD = r"(\[)?((?:GC|C|FC|L|P|U)[1-9][0-9]{0,11}|GAP|LN|BN|D(?:[1-9][0-9]?)?)(\])?"


@dataclass(frozen=True)
class LayerSpec:
    """One word of the notation, such as GC32. It may open or close a residual block."""

    kind: LayerKind
    size: int = 0
    opens: bool = False
    closes: bool = False

    @property
    def levels(self) -> int:
        """The coarsening levels that the layer climbs: 2 for P4, and −2 for U4."""
        return {"P": 1, "U": -1}.get(self.kind, 0) * (self.size.bit_length() - 1)

    @property
    def flattens(self) -> bool:
        """Whether a whole sample's values belong to no node from here on."""
        return self.kind in ("FC", "GAP")

    def __str__(self) -> str:
        before, after = "[" if self.opens else "", "]" if self.closes else ""
        return f"{before}{self.kind}{self.size or ''}{after}"


def parse(architecture: str) -> tuple[LayerSpec, ...]:
    """The layers of ``architecture``, without the output layer that every network ends in.

    GCk is a graph convolution with k feature maps, Ck an ordinary 5×5 convolution, FCk a dense
    layer of k units, and Lk a linear map of each node's channels. Pk is a max pooling of size k,
    which Uk undoes with a skip connection, and GAP the mean over the nodes. LN and BN are layer and
    batch normalisation, and D is dropout (D80: of 80%). Square brackets make a residual block.

    >>> layers = parse("gc32-p4-[ln-gc32]-u4")
    >>> [str(layer) for layer in layers], levels_needed(layers)
    (['GC32', 'P4', '[LN', 'GC32]', 'U4'], 2)
    """
    if not isinstance(architecture, str):
        raise InputError(f"An architecture is text such as {PAPER!r}, not {architecture!r}.")
    words = re.findall(r"[^\s,\-–—]+", architecture)
    if len(words) > MAX_LAYERS:
        raise InputError(f"The architecture has {len(words):,} layers; the limit is {MAX_LAYERS}.")
    layers = tuple(map(_layer, words))
    _check_order(layers)
    return layers


def levels_needed(layers: Sequence[LayerSpec]) -> int:
    """How deep a tree the poolings among ``layers`` need."""
    return max(accumulate((layer.levels for layer in layers), initial=0))


def family_of(architecture: str, family: str) -> Family:
    """The entry of `FAMILIES` named ``family``, or the ordinary CNN for an architecture with C."""
    check_choice("family", family, FAMILIES)
    return FAMILIES["cnn" if any(layer.kind == "C" for layer in parse(architecture)) else family]


def _layer(word: str) -> LayerSpec:
    if not (match := re.fullmatch(_WORD, word.upper())):
        raise InputError(
            f"Cannot read the layer {word[:30]!r}. Join layers with hyphens, as in {PAPER}: "
            "GC (graph convolution), C (5×5 convolution), P (pooling), U (unpooling), FC (dense) "
            "or L (linear), each with a size of at least 1; or GAP, LN, BN or D."
        )
    kind = match[2].rstrip("0123456789")
    size = int(match[2].removeprefix(kind) or 0)
    if kind == "P" and size.bit_count() != 1:
        raise InputError(f"Cannot pool by {size}: use a power of 2, such as P2 or P4.")
    return LayerSpec(cast(LayerKind, kind), size, bool(match[1]), bool(match[3]))


def _check_order(layers: Sequence[LayerSpec]) -> None:
    if {"GC", "C"} <= {layer.kind for layer in layers}:
        raise InputError("Use either graph convolutions (GC) or ordinary ones (C), not both.")
    if not re.fullmatch(r"(\[\])*", re.sub(r"[^][]", "", "".join(map(str, layers)))):
        raise InputError("Brackets must pair up and cannot nest, as in GC16-[GC16]-[LN-GC16].")
    pools, flat, in_block = [], None, False
    for layer in layers:
        if flat and layer.kind in ("GC", "C", "P", "U", "GAP"):
            raise InputError(f"{layer} cannot follow {flat}: dense layers come last.")
        in_block |= layer.opens
        if in_block and (layer.kind in ("P", "U") or (layer.flattens and not flat)):
            raise InputError(f"A residual block must keep its nodes, so it cannot hold {layer}.")
        in_block &= not layer.closes
        if layer.kind == "P":
            pools.append(layer.size)
        elif layer.kind == "U" and (not pools or pools.pop() != layer.size):
            raise InputError(f"{layer} must undo the latest pooling, as in GC16-P4-GC32-U4-GC16.")
        flat = layer if layer.flattens else flat
