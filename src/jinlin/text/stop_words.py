"""Function words of English and Chinese, which say nothing about a subject."""

_ENGLISH = """
    a about above across after again against al all almost along already also although always am
    among amongst an and another any are aren't around as at be because been before being below
    between both but by can can't cannot could couldn't did didn't do does doesn't doing don't done
    down due during e.g each either else et etc even ever every few for from further furthermore had
    hadn't has hasn't have haven't having he hence her here herein hers herself him himself his how
    however i i'm i.e i've if in into is isn't it its itself just many may me might more moreover
    most much must my myself neither nevertheless no nor not now of off often on once only onto or
    other others otherwise our ours ourselves out over own per rather respectively same several
    shall she should since so some still such than that the their theirs them themselves then there
    thereby therefore these they they're this those though through throughout thus to too toward
    towards under until up upon us versus very via vs was wasn't we we're were weren't what when
    where whereas whereby whether which while whilst who whom whose why will with within without
    won't would wouldn't yet you you're your yours yourself
"""
_CHINESE = """
    的 地 得 了 着 过 是 在 和 与 及 或 而 也 都 就 又 还 把 被 将 对 于 以 之 其 这 那 吗 呢 吧 啊 呀
    我 你 他 她 它 我们 你们 他们 她们 它们 这个 那个 这些 那些 以及 或者 而且 但是 因为 所以 如果 虽然
"""
STOP_WORDS = frozenset((_ENGLISH + _CHINESE).split())

# In capitals these are terms: ALL is a leukaemia, NO a gas, ME an illness, US ultrasound.
_ACRONYMS = frozenset({"AL", "ALL", "AS", "CAN", "ET", "HE", "HER", "ME", "NO", "US", "WHO"})


def is_stop_word(token: str) -> bool:
    """Return whether a token, in the letter case it was written in, is a function word."""
    return token.lower() in STOP_WORDS and token not in _ACRONYMS
