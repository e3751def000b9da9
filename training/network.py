"""The judge's networks: an encoder of one text, a comparer that aligns two word by word, and a cross-encoder."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from catalogue.search.encoder import NEED_TOKENS, STATE_SIZE, TEXT_TOKENS

SENTENCE_BASE = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
PAIR_BASE = "cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a"

WIDTH = 384
_LAYERS, _HEADS, _POSITIONS = 6, 12, NEED_TOKENS + TEXT_TOKENS
_NARROW, _COMPARED = 48, 32
_DROPOUT = 0.1
# The base cross-encoder's verdicts run from -11 to 11, which is too sure to start from.
_PAIR_SCALE = 0.5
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

    def forward(self, states: Tensor, hidden: Tensor | None, first_only: bool) -> Tensor:
        """With `first_only`, it spends no work on any state but each row's first."""
        shape = (len(states), -1, _HEADS, WIDTH // _HEADS)
        key, value = (part(states).view(shape).transpose(1, 2) for part in (self.key, self.value))
        states = states[:, :1] if first_only else states
        query = self.query(states).view(shape).transpose(1, 2)
        # Written out, because the fused attention is several times slower to train on a CPU.
        scores = (query * (WIDTH // _HEADS) ** -0.5) @ key.transpose(2, 3)
        attended = (scores if hidden is None else scores + hidden).softmax(-1) @ value
        states = self.mix_norm(states + self.mix(attended.transpose(1, 2).reshape(len(states), -1, WIDTH)))
        return self.norm(states + self.narrow(functional.gelu(self.widen(states))))


class Encoder(nn.Module):
    """A base model without its word table: it takes word vectors, and gives each word's state in its text."""

    def __init__(self, base: dict[str, Tensor]) -> None:
        super().__init__()
        places = base["embeddings.position_embeddings.weight"][:_POSITIONS]
        self.places = nn.Parameter(places + base["embeddings.token_type_embeddings.weight"][0])
        self.norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.layers = nn.ModuleList(Layer() for _ in range(_LAYERS))
        _load(self.norm, base, "embeddings.LayerNorm")
        for number, layer in enumerate(self.layers):
            for ours, theirs in _BASE_NAMES.items():
                _load(layer.get_submodule(ours), base, f"encoder.layer.{number}.{theirs}")

    def forward(
        self, words: Tensor, positions: Tensor, hidden: Tensor | None = None, first_only: bool = False
    ) -> Tensor:
        """A row may hold several texts, if `hidden`, which is added to attention, keeps each from the others."""
        states = self.norm(words + functional.embedding(positions, self.places))
        states = functional.dropout(states, _DROPOUT, self.training)
        for layer in self.layers:
            states = layer(states, hidden, first_only and layer is self.layers[-1])
        return states


class CrossEncoder(nn.Module):
    """The log odds that an API does the job, from a need and a text that are read as one.

    Its base model has a word table of its own. A linear map puts the sentence model's in its place, so that the product
    needs only one.
    """

    def __init__(self) -> None:
        super().__init__()
        base, sentence_base = weights_of(*PAIR_BASE), weights_of(*SENTENCE_BASE)
        ours, theirs = (weights["embeddings.word_embeddings.weight"] for weights in (sentence_base, base))
        solution = torch.linalg.lstsq(functional.pad(ours, (0, 1), value=1), theirs, driver="gels").solution
        self.adapt = nn.Linear(WIDTH, WIDTH)
        self.adapt.load_state_dict({"weight": solution[:-1].T, "bias": solution[-1]})
        self.second_part = nn.Parameter(base["embeddings.token_type_embeddings.weight"].diff(dim=0)[0])
        self.encoder = Encoder(base)
        self.pool, self.verdict = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 1)
        _load(self.pool, base, "pooler.dense")
        _load(self.verdict, base, "classifier")

    def forward(self, words: Tensor, parts: Tensor, hidden: Tensor | None = None) -> Tensor:
        """A row for each pair. `parts` is 0 for the need's tokens and 1 for the text's."""
        marked = self.adapt(words) + parts[..., None] * self.second_part
        states = self.encoder(marked, torch.arange(words.shape[1])[None], hidden, first_only=True)
        return _PAIR_SCALE * self.verdict(torch.tanh(self.pool(states[:, 0])))[:, 0]


def weights_of(model: str, revision: str) -> dict[str, Tensor]:
    weights = load_file(hf_hub_download(model, "model.safetensors", revision=revision, token=False))
    return {name.removeprefix("bert."): tensor for name, tensor in weights.items()}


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
        aligned = (12 * alike + 6 * spelt).softmax(-1) @ theirs[..., :-1]
        best = torch.stack([alike.amax(-1), spelt.amax(-1)], -1).clamp(min=-1)
        compared = self.compare(torch.cat([states * aligned, (states - aligned).abs()], -1))
        compared = torch.tanh(compared + self.closeness(4 * best - 2))
        mean = ((importance + absent).softmax(1) * torch.cat([best, compared], -1)).sum(1)
        return torch.cat([mean, (compared + absent).amax(1)], -1)


class Comparer(nn.Module):
    """The log odds that a text's API does the job. It starts out close to the base model's cosine.

    It reads each token's state only as `narrowed`, which is small enough to store.
    """

    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Linear(WIDTH, STATE_SIZE, bias=False)
        nn.init.orthogonal_(self.narrow.weight, gain=2)
        self.need_words = nn.Linear(STATE_SIZE, _NARROW + 1)
        self.text_words = nn.Linear(STATE_SIZE, _NARROW + 1)
        self.text_words.load_state_dict(self.need_words.state_dict())
        self.of_need = Coverage()
        self.of_text = Coverage()
        self.verdict = nn.Sequential(nn.Linear(4 * _COMPARED + 5, 48), nn.GELU(), nn.Linear(48, 1))

    def narrowed(self, states: Tensor) -> Tensor:
        return functional.normalize(self.narrow(states), dim=-1)

    def forward(
        self, needs: Tensor, need_mask: Tensor, texts: Tensor, text_mask: Tensor, spelt: Tensor, cosine: Tensor
    ) -> Tensor:
        """A row for each pair. `spelt` has the cosines of their word vectors, and `cosine` is that of their gists."""
        absent = (1 - need_mask[:, :, None] * text_mask[:, None, :]) * -4
        alike = needs @ texts.transpose(1, 2) + absent
        spelt = spelt + absent
        need, text = self.need_words(4 * needs), self.text_words(4 * texts)
        of_need = self.of_need(need, text, alike, spelt, need_mask)
        of_text = self.of_text(text, need, alike.transpose(1, 2), spelt.transpose(1, 2), text_mask)
        learnt = self.verdict(torch.cat([cosine[:, None], of_need, of_text], -1))[:, 0]
        return 10 * cosine + 6 * of_need[:, 0] - 8.5 + 2 * learnt
