"""Gradient descent on the lessons and the drills."""

import logging
import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from catalogue.search.encoder import Vocabulary
from training.drills import Pair
from training.lessons import Lesson
from training.neighbours import RIGHT, UNKNOWN, WRONG
from training.network import Comparer, CrossEncoder, Encoder, gists

log = logging.getLogger(__name__)

_ENCODER_RATE, _COMPARER_RATE, _CROSS_ENCODER_RATE = 7e-5, 1.5e-3, 9e-5
_WARM_SHARE = 0.06
_ROW_TOKENS = 96
_PAIRS_PER_NEED = 7
_COSINE_SCALE = 20
_NEVER = -1e4
# Without the instructions for it, bf16 is slower than full precision.
_HAS_BF16 = torch.cpu._is_avx512_bf16_supported()
_PRECISION = torch.bfloat16 if _HAS_BF16 else torch.float32


def fit(encoder: Encoder, comparer: Comparer, lessons: Iterator[Lesson], steps: int, pace: float) -> None:
    vocabulary = Vocabulary()
    losses = (_loss(encoder, comparer, vocabulary, lesson) for lesson in lessons)
    _descend({encoder: pace * _ENCODER_RATE, comparer: pace * _COMPARER_RATE}, losses, steps)


def fit_cross_encoder(network: CrossEncoder, batches: Iterator[list[Pair]], steps: int, pace: float) -> None:
    vocabulary = Vocabulary()
    losses = (_pair_loss(network, vocabulary, batch) for batch in batches)
    _descend({network: pace * _CROSS_ENCODER_RATE}, losses, steps)


def _descend(rates: dict[nn.Module, float], losses: Iterator[Tensor], steps: int) -> None:
    groups = [{"params": list(module.parameters()), "lr": rate} for module, rate in rates.items()]
    parameters = [parameter for group in groups for parameter in group["params"]]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_SHARE * steps), 1 - step / steps)
    )
    history = []
    for step, loss in enumerate(islice(losses, steps), 1):
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1, foreach=True)
        optimiser.step()
        schedule.step()
        history.append(loss.item())
        if step % 100 == 0:
            log.info("step %d of %d: loss %.3f", step, steps, np.mean(history[-100:]))


def _pair_loss(network: CrossEncoder, vocabulary: Vocabulary, batch: list[Pair]) -> Tensor:
    # Each new shape costs time, so lengths are rounded up.
    length = 4 * math.ceil(max(len(pair.tokens) for pair in batch) / 4)
    ids = np.array([pair.tokens + [0] * (length - len(pair.tokens)) for pair in batch])
    parts = (torch.arange(length) >= torch.tensor([[pair.need_length] for pair in batch])).float()
    hidden = (torch.from_numpy(ids == 0) * _NEVER).to(_PRECISION)[:, None, None]
    with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BF16):
        logits = network(torch.from_numpy(vocabulary.vectors(ids)), parts, hidden)
    labels = torch.tensor([float(pair.is_right) for pair in batch])
    return functional.binary_cross_entropy_with_logits(logits.float(), labels)


def _loss(encoder: Encoder, comparer: Comparer, vocabulary: Vocabulary, lesson: Lesson) -> Tensor:
    """A binary and a listwise loss on each need's hardest pairs, and a listwise one on the cosines of all pairs."""
    states, words, needs, texts = encoded(encoder, vocabulary, lesson.needs, lesson.texts)
    labels = torch.from_numpy(lesson.labels)
    cosines = gists(states, needs) @ gists(states, texts).T
    hardness = cosines.detach() + 0.1 * torch.rand_like(cosines) + 4 * labels
    text_at = hardness.topk(_PAIRS_PER_NEED).indices
    needs, texts = needs.repeat_interleave(_PAIRS_PER_NEED, 0), texts[text_at.flatten()]
    narrowed = comparer.narrowed(states)
    logits = comparer(
        *_gathered(narrowed, needs),
        *_gathered(narrowed, texts),
        _word_cosines(words, needs, texts),
        cosines.gather(1, text_at).flatten(),
    ).view_as(text_at)
    chosen = labels.gather(1, text_at)
    binary = functional.binary_cross_entropy_with_logits(logits, (chosen == RIGHT).float(), reduction="none")
    binary = (binary * (chosen != UNKNOWN)).sum(1).mean()
    return 0.5 * binary + _listwise(logits, chosen) + 0.5 * _listwise(_COSINE_SCALE * cosines, labels)


def _gathered(states: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
    """The states at those places, and a mask that is 0 for padding."""
    return functional.embedding(places.clamp(min=0), states), (places >= 0).float()


def _word_cosines(words: Tensor, needs: Tensor, texts: Tensor) -> Tensor:
    units = functional.normalize(words, dim=-1)
    used, need_rows = needs.unique(return_inverse=True)
    return (units[used] @ units.T)[need_rows[:, :, None], texts[:, None, :]]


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
    hidden = ((owners[..., None] != owners[..., None, :]) * _NEVER).to(_PRECISION)
    with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BF16):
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
