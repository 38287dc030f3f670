"""The words that say little about a text."""

_ENGLISH = """
    a an the this that these those each every either neither some any all both few more most other such no own same
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers
    herself it its itself they them their theirs themselves who whom whose which what when where why how whether
    am is are was were be been being have has had having do does did doing
    can cannot could may might must shall should will would
    about above after against among at before below between by down during for from in into of off on onto out over
    through to under until up upon with within without
    and but or nor so yet if then than because as while although though however thus
    again also further here there just not now once only too very
    i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he'd he'll she'd she'll they're they've they'd
    they'll
    isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't can't couldn't shouldn't won't wouldn't
"""
ENGLISH = frozenset(_ENGLISH.split())
