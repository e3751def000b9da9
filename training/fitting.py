"""Gradient descent on the lessons."""

import logging
from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from catalogue.search.encoder import Vocabulary
from training.lessons import Lesson
from training.neighbours import RIGHT, UNKNOWN, WRONG
from training.network import Comparer, Encoder, gists

log = logging.getLogger(__name__)

_ENCODER_RATE, _COMPARER_RATE = 6e-5, 1.5e-3
_WARM_SHARE = 0.06
_ROW_TOKENS = 96
_PAIRS_PER_NEED = 7
_COSINE_SCALE = 20
_NEVER = -1e4


def fit(encoder: Encoder, comparer: Comparer, lessons: Iterator[Lesson], steps: int) -> None:
    vocabulary = Vocabulary()
    groups = [
        {"params": list(encoder.parameters()), "lr": _ENCODER_RATE},
        {"params": list(comparer.parameters()), "lr": _COMPARER_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_SHARE * steps), 1 - step / steps)
    )
    losses = []
    for step, lesson in enumerate(islice(lessons, steps), 1):
        loss = _loss(encoder, comparer, vocabulary, lesson)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_([*encoder.parameters(), *comparer.parameters()], 1, foreach=True)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 100 == 0:
            log.info("step %d of %d: loss %.3f", step, steps, np.mean(losses[-100:]))
    encoder.eval()
    comparer.eval()


def _loss(encoder: Encoder, comparer: Comparer, vocabulary: Vocabulary, lesson: Lesson) -> Tensor:
    """A binary and a listwise loss on each need's hardest pairs, and a listwise one on the cosines of all pairs."""
    states, words, needs, texts = encoded(encoder, vocabulary, lesson.needs, lesson.texts)
    labels = torch.from_numpy(lesson.labels)
    cosines = gists(states, needs) @ gists(states, texts).T
    hardness = cosines.detach() + 0.1 * torch.rand_like(cosines) + 4 * labels
    text_at = hardness.topk(_PAIRS_PER_NEED).indices
    pairs = needs.repeat_interleave(_PAIRS_PER_NEED, 0), texts[text_at.flatten()]
    logits = comparer(states, words, *pairs, cosines.gather(1, text_at).flatten()).view_as(text_at)
    chosen = labels.gather(1, text_at)
    binary = functional.binary_cross_entropy_with_logits(logits, (chosen == RIGHT).float(), reduction="none")
    binary = (binary * (chosen != UNKNOWN)).sum(1).mean()
    return 0.5 * binary + _listwise(logits, chosen) + 0.5 * _listwise(_COSINE_SCALE * cosines, labels)


def _listwise(logits: Tensor, labels: Tensor) -> Tensor:
    """Each right API against all the wrong ones of its need."""
    wrong = logits.masked_fill(labels != WRONG, _NEVER).logsumexp(1, keepdim=True)
    return functional.softplus(wrong - logits)[labels == RIGHT].mean()


def encoded(
    encoder: Encoder, vocabulary: Vocabulary, needs: list[str], texts: list[str]
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Every token's state and word vector, then the places of the needs' tokens and of the texts'."""
    tokens = [*map(vocabulary.need_tokens, needs), *map(vocabulary.text_tokens, texts)]
    places, rows = _packed([len(ids) for ids in tokens])
    ids, positions, owners = np.zeros((3, rows * _ROW_TOKENS), np.int64)
    for owner, (own, place) in enumerate(zip(tokens, places, strict=True), 1):
        ids[place] = own
        positions[place] = range(len(own))
        owners[place] = owner
    words = torch.from_numpy(vocabulary.vectors(ids))
    owners = torch.from_numpy(owners).view(rows, 1, -1)
    hidden = ((owners[..., None] != owners[..., None, :]) * _NEVER).bfloat16()
    with torch.autocast("cpu", torch.bfloat16):
        states = encoder(words.view(rows, _ROW_TOKENS, -1), torch.from_numpy(positions).view(rows, -1), hidden)
    return states.float().flatten(0, 1), words, _padded(places[: len(needs)]), _padded(places[len(needs) :])


def _packed(lengths: list[int]) -> tuple[list[np.ndarray], int]:
    """The places of each text's tokens, and the number of rows. The longest goes first, in the first row with room."""
    used: list[int] = []
    places = {}
    for number in sorted(range(len(lengths)), key=lambda number: -lengths[number]):
        row = next((row for row, taken in enumerate(used) if taken + lengths[number] <= _ROW_TOKENS), len(used))
        if row == len(used):
            used.append(0)
        places[number] = row * _ROW_TOKENS + used[row] + np.arange(lengths[number])
        used[row] += lengths[number]
    return [places[number] for number in range(len(lengths))], len(used)


def _padded(places: list[np.ndarray]) -> Tensor:
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, places)), batch_first=True, padding_value=-1)
