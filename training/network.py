"""The judge's network: an encoder that reads each text alone, and a comparer that aligns two texts word by word."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

BASE = "sentence-transformers/all-MiniLM-L6-v2"
BASE_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"

WIDTH = 384
_LAYERS, _HEADS, _POSITIONS = 6, 12, 128
_NARROW, _COMPARED = 48, 24
_DROPOUT = 0.1
_NEVER = -1e4
_BASE_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "norm": "output.LayerNorm",
}


class Layer(nn.Module):
    """One layer of BERT."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mix = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.mix_norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.norm = nn.LayerNorm(WIDTH, eps=1e-12)

    def forward(self, states: Tensor, hidden: Tensor | None) -> Tensor:
        shape = (states.shape[0], -1, _HEADS, WIDTH // _HEADS)
        query, key, value = (part(states).view(shape).transpose(1, 2) for part in (self.query, self.key, self.value))
        # Written out, because the fused attention is several times slower to train on a CPU.
        scores = (query * (WIDTH // _HEADS) ** -0.5) @ key.transpose(2, 3)
        attended = (scores if hidden is None else scores + hidden).softmax(-1) @ value
        states = self.mix_norm(states + self.mix(attended.transpose(1, 2).flatten(2)))
        return self.norm(states + self.narrow(functional.gelu(self.widen(states))))


class Encoder(nn.Module):
    """The base model without its word table: it takes word vectors, and gives each word's state in its text."""

    def __init__(self) -> None:
        super().__init__()
        base = load_file(hf_hub_download(BASE, "model.safetensors", revision=BASE_REVISION, token=False))
        places = base["embeddings.position_embeddings.weight"][:_POSITIONS]
        self.places = nn.Parameter(places + base["embeddings.token_type_embeddings.weight"][0])
        self.norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.layers = nn.ModuleList(Layer() for _ in range(_LAYERS))
        _load(self.norm, base, "embeddings.LayerNorm")
        for number, layer in enumerate(self.layers):
            for ours, theirs in _BASE_NAMES.items():
                _load(layer.get_submodule(ours), base, f"encoder.layer.{number}.{theirs}")

    def forward(self, words: Tensor, positions: Tensor, hidden: Tensor | None = None) -> Tensor:
        """A row may hold several texts, if `hidden`, which is added to attention, keeps each from the others."""
        states = self.norm(words + functional.embedding(positions, self.places))
        states = functional.dropout(states, _DROPOUT, self.training)
        for layer in self.layers:
            states = layer(states, hidden)
        return states


def _load(module: nn.Module, base: dict[str, Tensor], name: str) -> None:
    module.load_state_dict({part: base[f"{name}.{part}"] for part in ("weight", "bias")})


def gists(states: Tensor, places: Tensor) -> Tensor:
    """Each text's mean state, as a unit vector. A row of `places` has a text's rows of `states`, padded with -1."""
    members = torch.zeros(places.shape[0], states.shape[0]).scatter_add(1, places.clamp(min=0), (places >= 0).float())
    return functional.normalize(members @ states, dim=-1)


class Coverage(nn.Module):
    """How well each word of one text is answered by the other text, summed up over the words that matter."""

    def __init__(self) -> None:
        super().__init__()
        self.compare = nn.Linear(2 * _NARROW, _COMPARED)
        self.closeness = nn.Linear(2, _COMPARED)

    def forward(self, ours: Tensor, theirs: Tensor, alike: Tensor, spelt: Tensor, mask: Tensor) -> Tensor:
        """A word is a narrow state followed by its importance. `alike` and `spelt` are cosines, word by word."""
        states, importance = ours[..., :-1], ours[..., -1:]
        absent = (1 - mask[..., None]) * _NEVER
        aligned = (20 * alike).softmax(-1) @ theirs[..., :-1]
        best = torch.stack([alike.max(-1).values, spelt.max(-1).values], -1).clamp(min=-1)
        compared = self.compare(torch.cat([states * aligned, (states - aligned).abs()], -1))
        compared = torch.tanh(compared + self.closeness(4 * best - 2))
        mean = ((importance + absent).softmax(1) * torch.cat([best, compared], -1)).sum(1)
        return torch.cat([mean, (compared + absent).max(1).values], -1)


class Comparer(nn.Module):
    """The log odds that a text's API does the job. It starts out close to the base model's cosine."""

    def __init__(self) -> None:
        super().__init__()
        self.need_words = nn.Linear(WIDTH, _NARROW + 1)
        self.text_words = nn.Linear(WIDTH, _NARROW + 1)
        self.text_words.load_state_dict(self.need_words.state_dict())
        self.of_need = Coverage()
        self.of_text = Coverage()
        self.verdict = nn.Sequential(nn.Linear(4 * _COMPARED + 5, 48), nn.GELU(), nn.Linear(48, 1))

    def forward(self, states: Tensor, words: Tensor, needs: Tensor, texts: Tensor, cosine: Tensor) -> Tensor:
        """`needs` and `texts` have the places of each pair's tokens. `cosine` is that of their gists."""
        need_mask, text_mask = (needs >= 0).float(), (texts >= 0).float()
        needs, texts = needs.clamp(min=0), texts.clamp(min=0)
        absent = (1 - need_mask[:, :, None] * text_mask[:, None, :]) * -4
        alike = _cosines(states, needs, texts) + absent
        spelt = _cosines(words, needs, texts) + absent
        need = functional.embedding(needs, self.need_words(states))
        text = functional.embedding(texts, self.text_words(states))
        of_need = self.of_need(need, text, alike, spelt, need_mask)
        of_text = self.of_text(text, need, alike.transpose(1, 2), spelt.transpose(1, 2), text_mask)
        learnt = self.verdict(torch.cat([cosine[:, None], of_need, of_text], -1))[:, 0]
        return 10 * cosine + 6 * of_need[:, 0] - 8 + 2 * learnt


def _cosines(vectors: Tensor, needs: Tensor, texts: Tensor) -> Tensor:
    units = functional.normalize(vectors, dim=-1)
    at = needs[:, :, None] * units.shape[0] + texts[:, None, :]
    return (units @ units.T).flatten().index_select(0, at.flatten()).view_as(at)
