"""Recognition of conventional column names in network files."""

import re

ROLE_PAIRS = [
    ["source", "target"],
    ["from", "to"],
    ["src", "dst"],
    ["src", "dest"],
    ["source", "destination"],
    ["origin", "destination"],
    ["origin", "dest"],
    ["head", "tail"],
    ["subject", "object"],
    ["citing", "cited"],
    ["sender", "receiver"],
    ["bait", "prey"],
]
SUFFIX_PAIRS = [["a", "b"], ["1", "2"], ["u", "v"], ["i", "j"]]
# A third suffix indicates a series of matrix columns, not a pair.
THIRD_SUFFIXES = {"a": "c", "1": "3"}
BIOGRID_COLUMNS = [["official", "symbol", "interactor", end] for end in "ab"]

# Words for endpoint roles, node types and attribute columns, respectively.
ROLE_WORDS = re.compile(
    r"(source|target|from|to|src|dst|dest|destination|origin|start|end|head|tail|node|vertex"
    r"|interactor|bait|prey|tf|regulator|ligand|receptor|citing|cited|sender|receiver|recipient"
    r"|follower|followee|parent|child|subject|object|entity)s?"
)
KIND_WORDS = re.compile(
    r"(gene|protein|mirna|drug|chemical|compound|disease|user|item|movie|product|customer|author"
    r"|paper|actor|person)s?"
)
ATTRIBUTE_WORDS = re.compile(
    r"(id|index|name|symbol|label|class|group|category|community|weight|score|value|time"
    r"|timestamp|date|year|type|relation|interaction|old|new|col|column|level)s?"
)


def split_words(name: str) -> list[str]:
    """Split `FromNodeId`, `gene_a` or `protein1` into lower-case words."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


def is_node_column_name(name: str) -> bool:
    return any(
        ROLE_WORDS.fullmatch(word) or KIND_WORDS.fullmatch(word) for word in split_words(name)
    )


def is_column_name(cell: str) -> bool:
    return is_node_column_name(cell) or any(
        ATTRIBUTE_WORDS.fullmatch(word) for word in split_words(cell)
    )


def find_endpoint_pair(header: list[str]) -> tuple[int, int] | None:
    """Return the indices of paired names, such as `from`, `to` or `protein1`, `protein2`."""
    tokenised = [split_words(name) for name in header]
    if all(name in tokenised for name in BIOGRID_COLUMNS):
        return tokenised.index(BIOGRID_COLUMNS[0]), tokenised.index(BIOGRID_COLUMNS[1])
    for first, second in ROLE_PAIRS + SUFFIX_PAIRS:
        for i, name in enumerate(tokenised):
            # `score_1` and `score_2` are a pair too, but not of nodes.
            if first in name and (is_node_column_name(header[i]) or i == 0 or len(name) == 1):
                counterpart, third = (
                    [other if word == first else word for word in name]
                    for other in (second, THIRD_SUFFIXES.get(first, ""))
                )
                if counterpart in tokenised and third not in tokenised:
                    return i, tokenised.index(counterpart)
    return None


def classify_column_kinds(first: str, second: str) -> str | None:
    """Classify whether the column names `first` and `second` denote different node types.

    Return "known" if they do (`userId`, `movieId`), "possible" if the words are unrecognised, and
    None otherwise.
    """
    tokenised = split_words(first), split_words(second)
    kinds = [set(filter(KIND_WORDS.fullmatch, name)) for name in tokenised]
    if kinds[0] & {"drug", "compound", "chemical", "mirna"} and "target" in tokenised[1]:
        return "known"
    if all(kinds):
        return None if kinds[0] & kinds[1] else "known"
    has_role = any(ROLE_WORDS.fullmatch(word) for name in tokenised for word in name)
    return None if has_role or find_endpoint_pair([first, second]) else "possible"
