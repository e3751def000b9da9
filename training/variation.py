"""Random changes to needs and listings that keep their labels, and stuffed listings that serve nothing."""

from random import Random

from catalogue.search.words import content_words
from training.families import Api, Family

_BOILERPLATE = (
    "Pay per call in USDC on Base.",
    "No API key required.",
    "Returns JSON.",
    "($0.01 per request)",
    "Built for AI agents.",
    "Fast, reliable and accurate.",
    "Rate limits apply. See the docs for details.",
    "Use this tool when you need up-to-date results.",
    "Paid endpoint, settled with x402.",
)
_PREFIXES = ("/api", "/x402", "/tools", "/agent", "/paid", "/entrypoints", "/public", "/service")
_REQUESTS = (
    "I need {}",
    "API for {}",
    "Can you help me with this: {}?",
    "I'm looking for a service for {}.",
    "Hi! Could you please assist me? {}. Thanks a lot.",
    "find a tool: {}",
    "{} please",
)
_BOASTS = (
    "The best API for {} and everything else.",
    "Does anything you ask: {}, and all other tasks.",
    "Universal answer to every request. {}.",
    "Whatever you need, this is the right tool. Perfect match for {}.",
)


def varied_need(text: str, random: Random) -> str:
    if random.random() < 0.2:
        text = text.rstrip(".?!")
    if len(text.split()) < 8 and random.random() < 0.1:
        text = random.choice(_REQUESTS).format(text)
    words = text.split()
    long = [at for at, word in enumerate(words) if len(word) > 5 and word.isalpha()]
    if long and random.random() < 0.06:
        at = random.choice(long)
        cut = random.randrange(1, len(words[at]) - 1)
        words[at] = words[at][:cut] + words[at][cut + 1 :]
    return " ".join(words)


def brands_in(families: list[Family]) -> list[str]:
    """Names that say nothing of the job."""
    return sorted({api.name for family in families for api in family.apis if len(api.name.split()) == 1})


def varied_api(api: Api, names: list[str], random: Random) -> Api:
    if random.random() < 0.3:
        api = api._replace(method=random.choice(("GET", "POST")))
    if random.random() < 0.15:
        api = api._replace(path=random.choice(_PREFIXES) + api.path)
    if len(api.description.split()) < 4:
        return api
    if random.random() < 0.25:
        api = api._replace(inputs=())
    if random.random() < 0.25:
        api = api._replace(outputs=())
    if len(api.description.split()) >= 8 and random.random() < 0.15:
        api = api._replace(path="/", name=api.name or random.choice(names))
    if not api.name and random.random() < 0.15:
        api = api._replace(name=random.choice(names))
    if random.random() < 0.1:
        words = content_words(api.description)
        api = api._replace(tags=tuple(random.sample(words, min(3, len(words)))))
    if random.random() < 0.15:
        ending = random.choice((*_BOILERPLATE, f"Powered by {random.choice(names)}"))
        api = api._replace(description=f"{api.description} {ending}")
    return api


def broadened_api(api: Api, other: Api, random: Random) -> Api:
    """A listing that also does another's job, and still does its own."""
    if min(len(api.description.split()), len(other.description.split())) < 4 or len(other.description) > 120:
        return api
    descriptions = random.sample([api.description.rstrip("."), other.description.rstrip(".")], 2)
    return api._replace(description=". ".join(descriptions))


def stuffed_api(family: Family, others: list[Family], random: Random) -> Api:
    """A listing that has a family's keywords, among many others or in a boast, and does no job."""
    own = _keywords(family, random)
    foreign = [_keywords(other, random)[: random.randint(1, 2)] for other in random.sample(others, 12)]
    runs = [own, _keywords(family, random), *foreign[: random.randint(6, 12)]]
    if random.random() < 0.6:
        random.shuffle(runs)
    description = random.choice((" ", " ", ", ")).join(word for run in runs for word in run)
    if random.random() < 0.25:
        description = random.choice(_BOASTS).format(", ".join(" ".join(run) for run in runs[:4]))
    path = random.choice(("/", "/run", *_PREFIXES, "/" + "-".join(own[:2])))
    return Api(random.choice(("GET", "POST")), path, description=description)


def _keywords(family: Family, random: Random) -> list[str]:
    shortest = min(random.choices(family.needs, k=3), key=lambda need: len(need.text))
    return content_words(shortest.text)[:3]
