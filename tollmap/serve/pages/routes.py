"""All the pages. They ignore any parameter that they do not know, since links gather those."""

from fastapi import APIRouter

from tollmap.serve.pages import activity, browse, capability, providers, search, why

router = APIRouter(include_in_schema=False)
for part in (search, browse, capability, providers, why, activity):
    router.include_router(part.router)
