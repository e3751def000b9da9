"""The MCP tool that reads mandates. None approves or raises one, since only the owner may."""

from buyer.mandates.book import Book
from catalogue.base.jsontext import Json
from catalogue.store.db.database import Database
from tollmap.mcp.server import Nothing, Tool

_SHOWN = 50


def mandates_tool(database: Database, agent: str) -> Tool:
    book = Book(database, agent)

    def read(_: Nothing) -> Json:
        live_first = sorted(book.all(), key=lambda mandate: mandate.state(book.now) != "active")
        shown = [book.shown(mandate) for mandate in live_first[:_SHOWN]]
        for facts in shown:
            facts["untrusted"] = facts.pop("terms")
        return {"mandates": shown, "total": len(live_first)}

    about = "The standing approvals that this agent's owner has given services, with limits and usage."
    return Tool("tollmap_mandates", about, Nothing, read)
