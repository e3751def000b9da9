"""Gates, then ranking, then the plan."""

from collections import Counter
from collections.abc import Collection

from rapidfuzz import fuzz, utils

from catalogue.capability import Capability
from catalogue.resolve.composition import compose
from catalogue.resolve.intent import Intent
from catalogue.resolve.plan import Code, Objection, Plan
from catalogue.resolve.presenting import candidate_of, near_miss_of
from catalogue.schemas import check_input, input_fault

_NEAR_MISSES = 5
_FLOOR = 0.5


def _score(need: str, capability: Capability) -> float:
    text = " ".join((capability.name, capability.description, *capability.tags, capability.url))
    return fuzz.token_set_ratio(need, text, processor=utils.default_process) / 100


def resolve(intent: Intent, capabilities: Collection[Capability], now: int) -> Plan:
    gates, shown = compose(intent.constraints, intent.profile)
    passed, stopped = [], []
    for capability in capabilities:
        route, objections = gates.judge(capability, now)
        fits = None if intent.input is None else check_input(capability.input_schema_json, intent.input)
        if fits is False and intent.input is not None:
            note = input_fault(capability.input_schema_json or "", intent.input)
            objections.append(Objection(code=Code.INPUT_INVALID, note=note))
        if route is None or objections:
            stopped.append((_score(intent.need, capability), capability, objections))
        else:
            passed.append((_score(intent.need, capability), capability, route, bool(fits)))
    passed.sort(key=lambda entry: (-entry[0], not entry[3], entry[1].options[entry[2]].preference, entry[1].tool_id))
    stopped.sort(key=lambda entry: (-entry[0], entry[1].tool_id))
    counts = Counter(objections[0].code for _, _, objections in stopped)
    candidates = [
        candidate_of(c, route, score, fits, now) for score, c, route, fits in passed[: intent.limit] if score >= _FLOOR
    ]
    return Plan(
        constraints=shown,
        considered=len(capabilities),
        eligible=len(passed),
        rejected_counts=dict(counts),
        hidden_external=counts[Code.EXTERNAL_NOT_INCLUDED],
        selected=next(iter(candidates), None),
        why_none=None if candidates else "Nothing eligible matches the need.",
        candidates=candidates,
        rejected=[near_miss_of(c, objections) for score, c, objections in stopped[:_NEAR_MISSES] if score >= _FLOOR],
    )
