"""Text as a vector: a small sentence model beside static word vectors, both on the CPU."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from importlib.metadata import distribution
from os import cpu_count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

log = logging.getLogger(__name__)

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MODEL_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")

SENTENCE_SIZE, STATIC_SIZE = 384, 256
STATIC_WEIGHT = 0.7
# Unit vectors of these sizes seldom have a part above 0.35, so this fills the range of a byte.
SCALE = 360
_MAX_TOKENS = 128
_HUB_SECONDS = 5

Floats = NDArray[np.float32]
Vector = NDArray[np.int8]


def _unit(vector: NDArray[Any]) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)


class StaticModel:
    """WordLlama's weights, read from its package. Importing it would reconfigure logging and need older tokenizers."""

    def __init__(self) -> None:
        package = Path(str(distribution("wordllama").locate_file("wordllama")))
        self._tokenizer = Tokenizer.from_file(package / "tokenizers/l2_supercat_tokenizer_config.json").compile()
        self._table = load_file(package / "weights/l2_supercat_256.safetensors")["embedding.weight"]

    def embed(self, text: str) -> Floats:
        return _unit(self._rows(text).sum(axis=0))

    def _rows(self, text: str) -> Floats:
        return np.asarray(self._table[self._tokenizer.encode(text, add_special_tokens=False).ids], np.float32)


class SentenceModel:
    def __init__(self, weights: Path, vocabulary: Path) -> None:
        import onnxruntime

        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        if self.embed("test").shape != (SENTENCE_SIZE,):
            raise ValueError(f"{weights} is not {MODEL}")

    def embed(self, text: str) -> Floats:
        """One text at a time: the model quantises over its whole batch, so neighbours would change the result."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return _unit(self._session.run(None, feed)[0][0].mean(axis=0))

    def knows(self, word: str) -> bool:
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids) == 1


class Embedder:
    """Each model is loaded at first use. Without the sentence model, the static one works alone."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._loading = threading.Lock()
        self._tried = False
        self._sentences: SentenceModel | None = None

    @cached_property
    def static(self) -> StaticModel:
        return StaticModel()

    @property
    def sentences(self) -> SentenceModel | None:
        with self._loading:
            if not self._tried:
                self._tried = True
                try:
                    self._sentences = SentenceModel(*(locate(name, self.folder) for name in MODEL_FILES))
                except Exception as error:  # the hub, the tokenizer and the runtime share no narrower type
                    log.warning("Ranking is degraded: cannot load %s (%s)", MODEL, str(error).partition("\n")[0][:200])
            return self._sentences

    def vector(self, text: str, *, static_weight: float = 1, static_only: bool = False) -> Vector:
        model = None if static_only else self.sentences
        sentence = model.embed(text) if model else np.zeros(SENTENCE_SIZE, np.float32)
        joined = np.concatenate([sentence, static_weight * self.static.embed(text)])
        return np.asarray(np.clip(np.rint(joined * SCALE), -127, 127), np.int8)

    def vectors(self, texts: list[str], threads: int | None = None) -> list[Vector]:
        with ThreadPoolExecutor(threads or min(cpu_count() or 1, 8)) as pool:
            return list(pool.map(self.vector, texts))


def locate(name: str, folder: Path | None) -> Path:
    """One of the sentence model's files: in the folder if there is one, else from the hub."""
    if folder:
        return folder / name
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, name, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    # A download retries at length, and logs each try. This asks once, and raises if the hub is away.
    get_hf_file_metadata(hf_hub_url(MODEL, name, revision=REVISION), timeout=_HUB_SECONDS)
    return Path(hf_hub_download(MODEL, name, revision=REVISION))


@cache
def shared_embedder(folder: Path | None = None) -> Embedder:
    return Embedder(folder)
