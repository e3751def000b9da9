"""The trained networks as the ONNX files that the product runs, and back."""

import re
import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn
from torch.nn import functional

from catalogue.search.encoder import STATE_SIZE
from catalogue.search.model_files import COMPARER, CROSS_ENCODER, ENCODER
from training.network import WIDTH, Comparer, CrossEncoder, Encoder


class _OneText(nn.Module):
    """Its gist, and its tokens' narrowed states."""

    def __init__(self, encoder: Encoder, comparer: Comparer) -> None:
        super().__init__()
        self.encoder = encoder
        self.comparer = comparer

    def forward(self, words: Tensor) -> tuple[Tensor, Tensor]:
        states = self.encoder(words[None], torch.arange(words.shape[0])[None])[0]
        return functional.normalize(states.mean(0), dim=0), self.comparer.narrowed(states)


class _OneNeed(nn.Module):
    """Against several texts, which are padded to one length."""

    def __init__(self, comparer: Comparer) -> None:
        super().__init__()
        self.comparer = comparer

    def forward(self, need: Tensor, texts: Tensor, mask: Tensor, spelt: Tensor, cosines: Tensor) -> Tensor:
        return self.comparer(need[None], torch.ones(1, need.shape[0]), texts, mask, spelt, cosines)


class _OnePair(nn.Module):
    def __init__(self, network: CrossEncoder) -> None:
        super().__init__()
        self.network = network

    def forward(self, words: Tensor, parts: Tensor) -> Tensor:
        return self.network(words[None], parts[None])


def export_cross_encoder(network: CrossEncoder, folder: Path) -> None:
    _write_quantised(_OnePair(network), {"words": ("tokens", WIDTH), "parts": ("tokens",)}, folder / CROSS_ENCODER)


def export(encoder: Encoder, comparer: Comparer, folder: Path) -> None:
    _write_quantised(_OneText(encoder, comparer), {"words": ("tokens", WIDTH)}, folder / ENCODER)
    shapes = {
        "need": ("need_tokens", STATE_SIZE),
        "texts": ("pairs", "text_tokens", STATE_SIZE),
        "mask": ("pairs", "text_tokens"),
        "spelt": ("pairs", "need_tokens", "text_tokens"),
        "cosines": ("pairs",),
    }
    _write(_OneNeed(comparer), shapes, folder / COMPARER)


def restore_cross_encoder(network: CrossEncoder, folder: Path) -> None:
    _OnePair(network).load_state_dict(_read(folder / CROSS_ENCODER))


def restore(encoder: Encoder, comparer: Comparer, folder: Path) -> None:
    parameters = _read(folder / ENCODER) | _read(folder / COMPARER)
    parameters["comparer.narrow.weight"] = parameters.pop("narrow.weight")  # `narrowed` is traced outside its module
    _OneText(encoder, comparer).load_state_dict(parameters)


def _read(path: Path) -> dict[str, Tensor]:
    """The parameters by name. Export drops the name of a matrix, so it is taken from the node that multiplies by it."""
    graph = onnx.load(path).graph
    stored = {one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in graph.initializer}
    parameters = {name: value for name, value in stored.items() if not re.search("^onnx::|_Transposed", name)}
    for node in graph.node:
        if node.op_type.startswith("MatMul") and (matrix := node.input[1]) in stored:
            scale = stored.get(matrix.removesuffix("_quantized") + "_scale", 1.0)
            parameters[".".join([*node.name.split("/")[1:-1], "weight"])] = (stored[matrix] * scale).T
    return parameters


def _write_quantised(module: nn.Module, shapes: dict[str, tuple[int | str, ...]], path: Path) -> None:
    """Weights get seven bits, since eight can overflow on an x86 CPU without VNNI."""
    with tempfile.TemporaryDirectory() as scratch:
        whole = Path(scratch, path.name)
        _write(module, shapes, whole)
        quantize_dynamic(whole, path, ["MatMul"], per_channel=True, reduce_range=True)


def _write(module: nn.Module, shapes: dict[str, tuple[int | str, ...]], path: Path) -> None:
    """A size that is given by a name may be any."""
    torch.onnx.export(
        module.eval(),
        tuple(torch.ones([7 if isinstance(size, str) else size for size in shape]) for shape in shapes.values()),
        path,
        input_names=list(shapes),
        dynamic_axes={
            name: {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}
            for name, shape in shapes.items()
        },
        opset_version=17,
        dynamo=False,
    )
