"""Every setting, declared once. The field `host_rate` is `--host-rate`, `TOLLMAP_HOST_RATE` and a key of the file."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from catalogue.base import limits
from catalogue.base.clock import HOUR, MINUTE
from catalogue.base.durations import duration_ms
from catalogue.base.errors import InputError
from tollmap.settings import DEFAULT_PORT


class InFoundFile(Enum):
    """Whether a tollmap.toml that was found in the current folder, and that nobody named, may hold a setting."""

    ALLOWED = auto()
    # It chooses the budget, so it may not be used for spending.
    UNLESS_SPENDING = auto()
    REFUSED = auto()


@dataclass(frozen=True)
class About:
    """A setting's help and handling. In a file, a setting that `is_path` is relative to that file."""

    help: str
    metavar: str | None = None
    found: InFoundFile = InFoundFile.REFUSED
    is_path: bool = False


def _words(value: Any) -> Any:
    """A variable holds a list as words with spaces between them."""
    return value.split() if isinstance(value, str) else value


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _gap(text: str) -> str:
    try:
        if MINUTE <= duration_ms(text) <= 20 * HOUR:
            return text
    except InputError as error:
        raise ValueError(str(error)) from None
    raise ValueError("must be from 1m to 20h")


Gap = Annotated[str, AfterValidator(_gap)]
Words = Annotated[list[str], BeforeValidator(_words)]
AtLeastOne = Annotated[int, Field(ge=1), BeforeValidator(_not_a_switch)]
AtLeastZero = Annotated[int, Field(ge=0), BeforeValidator(_not_a_switch)]
AboveZero = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_not_a_switch)]
Port = Annotated[int, Field(ge=0, le=65_535), BeforeValidator(_not_a_switch)]
AnswerMib = Annotated[AtLeastOne, Field(le=limits.MOST_PAID_BODY_BYTES // limits.MIB)]


class Settings(BaseSettings):
    """What a command is configured with. `load_settings` makes one. No secret is a setting."""

    model_config = SettingsConfigDict(
        env_prefix="TOLLMAP_", env_ignore_empty=True, enable_decoding=False, coerce_numbers_to_str=True, frozen=True
    )

    # None means that the user named no database, which decides where the ledger is.
    db: Annotated[
        str | None,
        About(
            "The catalogue and its ledger. By default, tollmap.db and your own ledger.",
            "PATH|URL",
            InFoundFile.UNLESS_SPENDING,
            is_path=True,
        ),
    ] = None
    profile: Annotated[
        Path | None,
        About("A policy and default constraints, as TOML or JSON.", "FILE", InFoundFile.UNLESS_SPENDING, is_path=True),
    ] = None
    session: Annotated[
        str, About("The name that session budgets are counted under.", "NAME", InFoundFile.UNLESS_SPENDING)
    ] = "default"
    model_dir: Annotated[
        Path | None, About("Read the ranking model from here, and download nothing.", "PATH", is_path=True)
    ] = None
    llm_url: Annotated[
        str | None, About("A chat endpoint that decides what the judge is unsure of, with TOLLMAP_LLM_KEY.", "URL")
    ] = Field(None, repr=False)
    llm_model: Annotated[str | None, About("The name of the language model at that endpoint.", "NAME")] = None
    llm_timeout: Annotated[AboveZero, About("Seconds that the language model has to answer.", "N")] = limits.LLM_SECONDS
    llm_daily: Annotated[AtLeastZero, About("The most questions to the language model in a day.", "N")] = (
        limits.LLM_QUESTIONS_A_DAY
    )

    # Crawling
    seeds: Annotated[
        Path | None,
        About("A seed file or folder, in place of the shipped seeds.", "PATH", InFoundFile.ALLOWED, is_path=True),
    ] = None
    host_rate: Annotated[AboveZero, About("Requests a second to one host.", "N", InFoundFile.ALLOWED)] = 2
    concurrency: Annotated[AtLeastOne, About("Requests in flight, over all hosts.", "N", InFoundFile.ALLOWED)] = 128
    daily_budget: Annotated[AtLeastOne, About("Requests a day to one provider.", "N", InFoundFile.ALLOWED)] = (
        limits.DAILY_REQUESTS
    )
    probe_every: Annotated[
        Gap, About("The longest gap between probes of a healthy route, from 1m to 20h.", "TIME", InFoundFile.ALLOWED)
    ] = "20h"
    max_provider_targets: Annotated[AtLeastOne, About("Targets kept for one provider.", "N", InFoundFile.ALLOWED)] = (
        limits.PROVIDER_TARGETS
    )
    timeout: Annotated[AboveZero, About("Seconds that a merchant has to answer.", "N", InFoundFile.ALLOWED)] = (
        limits.REQUEST_SECONDS
    )
    proxy: Annotated[str | None, About("Reach merchants through this HTTP proxy.", "URL")] = None
    contact: Annotated[
        str | None, About("A URL or e-mail address at which merchants can reach you.", "TEXT", InFoundFile.ALLOWED)
    ] = None
    use_workers: Annotated[
        bool, About("Leave the probing to `tollmap worker`s. Needs PostgreSQL.", found=InFoundFile.ALLOWED)
    ] = False
    webhook: Annotated[
        Words, About("POST change events here, signed with TOLLMAP_WEBHOOK_SECRET. Repeatable.", "URL")
    ] = Field(default_factory=list)
    webhook_kind: Annotated[
        Words, About("Send webhooks only `alert`s, or only events of this kind. Repeatable.", "KIND")
    ] = Field(default_factory=list)
    unsafe_allow_network: Annotated[
        Words, About("Also dial this private range, over plain HTTP too. Repeatable.", "CIDR")
    ] = Field(default_factory=list)

    # Serving
    host: Annotated[str, About("The address to serve on.", "ADDRESS")] = "127.0.0.1"
    port: Annotated[Port, About("The port to serve on; 0 takes a free one.", "N", InFoundFile.ALLOWED)] = DEFAULT_PORT
    allowed_host: Annotated[Words, About("Also answer to this host name, as behind a proxy. Repeatable.", "NAME")] = (
        Field(default_factory=list)
    )
    public_submissions: Annotated[bool, About("Take submissions from other machines too.")] = False
    base_path: Annotated[str | None, About("Serve under this sub-path, as behind a proxy.", "/PATH")] = None
    cors_origin: Annotated[Words, About("Let this site's pages call the API. Repeatable.", "ORIGIN")] = Field(
        default_factory=list
    )
    public_pages: Annotated[bool, About("Leave the pages open when TOLLMAP_API_TOKENS closes the API.")] = False
    resolve_limit: Annotated[
        AtLeastZero, About("Plans a minute for each client on another machine; 0 is no limit.", "N")
    ] = limits.RESOLVES_A_MINUTE

    # Paying
    enable_buying: Annotated[bool, About("Turn on paying external merchants.")] = False
    signer: Annotated[
        str | None, About("A function that returns the wallet's signer, in place of a key.", "MODULE:FACTORY")
    ] = None
    keystore: Annotated[
        Path | None, About("The wallet, opened with TOLLMAP_KEYSTORE_PASSWORD.", "FILE", is_path=True)
    ] = None
    rpc: Annotated[
        Words, About("A network's RPC, as eip155:84532=https://... A second one for it is a fallback.", "NETWORK=URL")
    ] = Field(default_factory=list, repr=False)
    enable_network: Annotated[Words, About("Allow real money on this network.", "CAIP2")] = Field(default_factory=list)
    confirmations: Annotated[Words, About("Blocks to wait, in place of each network's own depth.", "N|NETWORK=N")] = (
        Field(default_factory=list)
    )
    answer_timeout: Annotated[AtLeastOne, About("Seconds that a paid answer may take.", "N")] = limits.PAID_SECONDS
    max_answer_mib: Annotated[AnswerMib, About("MiB that a paid answer may hold.", "N")] = (
        limits.PAID_BODY_BYTES // limits.MIB
    )
    server: Annotated[
        str | None, About("Use this service, with TOLLMAP_TOKEN. --db is then only the ledger.", "URL")
    ] = None
    services: Annotated[Path | None, About("The registry of services. Required.", "FILE", is_path=True)] = None
    max_gas: Annotated[AtLeastOne, About("The most gas for one transaction.", "N")] = 1_000_000
    max_fee_gwei: Annotated[AtLeastOne, About("The most to pay for a unit of gas.", "N")] = 100

    _from_found_file: list[str] = PrivateAttr(default_factory=list)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """`load_settings` reads each source by itself, so that a fault can say where it was written."""
        return (init_settings,)

    def note_found(self, names: list[str]) -> None:
        """Records which values came from a file that nobody named."""
        self._from_found_file = names

    def require_fit_for_spending(self) -> None:
        """A change of folder must not change whose budget pays, or start a fresh one."""
        for name in self._from_found_file:
            if ABOUT[name].found is InFoundFile.UNLESS_SPENDING:
                raise InputError(
                    f"tollmap.toml sets {name}, which chooses the budget. To spend, pass --config tollmap.toml."
                )


ABOUT = {
    name: next(note for note in field.metadata if isinstance(note, About))
    for name, field in Settings.model_fields.items()
}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
