"""Training the small network that gives a vector its topic."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

from catalogue.search.embedding import SCALE, STATIC_SIZE, VECTOR_SIZE, Embedding
from catalogue.search.encoder import SENTENCE_SIZE
from catalogue.search.model_files import TOPICS
from catalogue.search.topics import BY_CODE
from training.families import Api

_CODES = {str(topic or "none"): code for code, topic in enumerate(BY_CODE)}
_SEED, _ROUNDS, _BATCH, _HIDDEN, _DROPOUT, _RATE = 0, 30, 256, 256, 0.3, 3e-3
# What each number of a stored vector is multiplied by. The static half says more about a topic, and counts double.
_GAINS = torch.tensor([6 / SCALE] * SENTENCE_SIZE + [12 / SCALE] * STATIC_SIZE)


def fit_topics(embedded: Mapping[Api, Embedding], folder: Path) -> None:
    torch.manual_seed(_SEED)
    vectors = torch.from_numpy(np.array([embedding.vector for embedding in embedded.values()])) * _GAINS
    codes = torch.tensor([_CODES[api.topic] for api in embedded])
    hidden, verdict = nn.Linear(VECTOR_SIZE, _HIDDEN), nn.Linear(_HIDDEN, len(BY_CODE))
    network = nn.Sequential(nn.Dropout(_DROPOUT), hidden, nn.ReLU(), nn.Dropout(_DROPOUT), verdict)
    batches = [batch for _ in range(_ROUNDS) for batch in torch.randperm(len(codes)).split(_BATCH)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=len(batches))
    for batch in batches:
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(vectors[batch]), codes[batch], label_smoothing=0.05).backward()
        optimiser.step()
        schedule.step()
    parts = {
        "hidden": (hidden.weight * _GAINS).T,
        "hidden_bias": hidden.bias,
        "verdict": verdict.weight.T,
        "verdict_bias": verdict.bias,
    }
    save_file({name: part.detach().contiguous() for name, part in parts.items()}, folder / TOPICS)
