"""Where the models' files are: the base model's on the hub or in a folder, and ours in the package."""

import hashlib
import time
from http import HTTPStatus
from pathlib import Path
from typing import Any

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MODEL_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")

WEIGHTS = Path(__file__).with_name("weights")
ENCODER, COMPARER, CROSS_ENCODER = "encoder.onnx", "comparer.onnx", "cross-encoder.onnx"
RIVALS, TOPICS, EFFECTS = "rivals.json", "topics.safetensors", "effects.json"
CALIBRATION, THRESHOLDS = "calibration.json", "thresholds.json"
STATIC_TABLE, STATIC_TOKENIZER = "wordllama.safetensors", "wordllama-tokenizer.json"

# The part of onnx.proto that leads to a model's weights. The `onnx` package has it all, but is slow to import.
_ONNX_MESSAGES = {
    "Model": [{"name": "graph", "number": 7, "type_name": "Graph"}],
    "Graph": [{"name": "initializer", "number": 5, "type_name": "Tensor", "label": "LABEL_REPEATED"}],
    "Tensor": [
        {"name": "name", "number": 8, "type": "TYPE_STRING"},
        {"name": "raw_data", "number": 9, "type": "TYPE_BYTES"},
    ],
}

_HUB_SECONDS = 5
_SECONDS_BEFORE_ASKING_AGAIN = 1


def locate(name: str, folder: Path | None) -> Path:
    """One of the base model's files: in the folder if there is one, else from the hub."""
    if folder:
        return folder / name
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, name, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    from huggingface_hub.errors import HfHubHTTPError

    try:
        return _download(name)
    except HfHubHTTPError as error:
        if error.response.status_code < HTTPStatus.INTERNAL_SERVER_ERROR:
            raise
    time.sleep(_SECONDS_BEFORE_ASKING_AGAIN)
    return _download(name)


def _download(name: str) -> Path:
    """The model is public, so the user's own token for the hub is not sent."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    constants.HF_HUB_DISABLE_TELEMETRY = True  # a host program may have loaded it before our variable was set
    # A download retries at length, and logs each try. This asks once, and raises if the hub is away.
    get_hf_file_metadata(hf_hub_url(MODEL, name, revision=REVISION), token=False, timeout=_HUB_SECONDS)
    return Path(hf_hub_download(MODEL, name, revision=REVISION, token=False))


def fingerprint(weights: Path) -> str:
    """A hash of all the weights that make a text's vector, with the encoder of that folder."""
    digest = hashlib.sha256(f"{MODEL} {REVISION}".encode())
    for path in (weights / ENCODER, WEIGHTS / STATIC_TABLE, WEIGHTS / STATIC_TOKENIZER):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:16]


def read_tensor(path: Path, name: str) -> bytes:
    """The bytes of one of an ONNX model's weights, or none if it has none of that name."""
    from google.protobuf.descriptor_pb2 import FileDescriptorProto
    from google.protobuf.message_factory import GetMessages

    messages = [{"name": message, "field": fields} for message, fields in _ONNX_MESSAGES.items()]
    model_type = GetMessages([FileDescriptorProto(name="onnx.proto", message_type=messages)])["Model"]
    tensors = model_type.FromString(path.read_bytes()).graph.initializer
    return next((tensor.raw_data for tensor in tensors if tensor.name == name), b"")


def session(path: Path) -> Any:
    """An ONNX model, ready to run on one thread."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # a host program may have loaded it before our variable was set
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # On a CPU that fused step is slower than its two parts.
    slower = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"], disabled_optimizers=slower)
