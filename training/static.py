"""Packs WordLlama's word vectors into the four bits a number that the package ships."""

import argparse
import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from catalogue.search.embedding import LEVEL_STEP, packed
from catalogue.search.model_files import STATIC_TABLE, STATIC_TOKENIZER, WEIGHTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, help="the folder `wordllama` from the wheel of WordLlama 0.4.0")
    package = parser.parse_args().package

    table = load_file(package / "weights/l2_supercat_256.safetensors")["embedding.weight"].astype(np.float32)
    steps = (LEVEL_STEP * table.std(axis=1, keepdims=True)).astype(np.float16)
    save_file({"levels": packed(table / steps), "steps": steps}, WEIGHTS / STATIC_TABLE)

    tokenizer = json.loads((package / "tokenizers/l2_supercat_tokenizer_config.json").read_bytes())
    (WEIGHTS / STATIC_TOKENIZER).write_bytes(json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":")).encode())


if __name__ == "__main__":
    main()
