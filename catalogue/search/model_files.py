"""Where the models' files are: the base model's on the hub or in a folder, and ours in the package."""

from pathlib import Path
from typing import Any

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MODEL_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")

WEIGHTS = Path(__file__).with_name("weights")
ENCODER, COMPARER, CALIBRATION = "encoder.onnx", "comparer.onnx", "calibration.json"

_HUB_SECONDS = 5


def locate(name: str, folder: Path | None) -> Path:
    """One of the base model's files: in the folder if there is one, else from the hub."""
    if folder:
        return folder / name
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, name, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    # A download retries at length, and logs each try. This asks once, and raises if the hub is away.
    get_hf_file_metadata(hf_hub_url(MODEL, name, revision=REVISION), timeout=_HUB_SECONDS)
    return Path(hf_hub_download(MODEL, name, revision=REVISION))


def session(path: Path) -> Any:
    """An ONNX model, ready to run on one thread."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # On a CPU that fused step is slower than its two parts.
    slower = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"], disabled_optimizers=slower)
