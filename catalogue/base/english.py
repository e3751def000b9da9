"""The English words that name nothing by themselves."""

FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both but by can could did do
    does each for from had has have he her here him his how i if in into is it its just me more most my no nor not of on
    once only onto or other our out over own per please s she should so some such t than that the their them then there
    these they this those through to too under until up us very via was we were what when where whether which while who
    whom why will with would you your""".split()  # noqa: SIM905
)
