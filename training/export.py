"""The trained network as the two ONNX files that the product runs."""

import tempfile
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from catalogue.search.model_files import COMPARER, ENCODER
from training.network import WIDTH, Comparer, Encoder, gists


class _OneText(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, words: Tensor) -> Tensor:
        return self.encoder(words[None], torch.arange(words.shape[0])[None])[0]


class _OnePair(nn.Module):
    def __init__(self, comparer: Comparer) -> None:
        super().__init__()
        self.comparer = comparer

    def forward(self, need_states: Tensor, need_words: Tensor, text_states: Tensor, text_words: Tensor) -> Tensor:
        states = torch.cat([need_states, text_states])
        need = torch.arange(need_states.shape[0])[None]
        text = torch.arange(text_states.shape[0])[None] + need_states.shape[0]
        cosine = (gists(states, need) * gists(states, text)).sum(-1)
        return self.comparer(states, torch.cat([need_words, text_words]), need, text, cosine)


def export(encoder: Encoder, comparer: Comparer, folder: Path) -> None:
    """The encoder's weights get seven bits, since eight can overflow on an x86 CPU without VNNI."""
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        whole = Path(scratch, ENCODER)
        _write(_OneText(encoder), {"words": "tokens"}, whole)
        quantize_dynamic(whole, folder / ENCODER, ["MatMul"], per_channel=True, reduce_range=True)
    inputs = {f"{side}_{part}": side for side in ("need", "text") for part in ("states", "words")}
    _write(_OnePair(comparer), inputs, folder / COMPARER)


def _write(module: nn.Module, inputs: dict[str, str], path: Path) -> None:
    """`inputs` gives the name of each input's length."""
    torch.onnx.export(
        module.eval(),
        tuple(torch.ones(7, WIDTH) for _ in inputs),
        path,
        input_names=list(inputs),
        dynamic_axes={name: {0: length} for name, length in inputs.items()},
        opset_version=17,
        dynamo=False,
    )
