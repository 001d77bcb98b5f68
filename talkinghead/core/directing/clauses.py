"""Cuts a direction into clauses. Grammar is read by rule, because an embedding hardly notices a "not"."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Literal

from talkinghead.core.directing.times import END, MARK, When, mark_times
from talkinghead.core.errors import InputError
from talkinghead.core.names import shown

MAX_CHARACTERS, MAX_COUNT = 2_000, 20
SLIGHT, PLAIN, STRONG = 0.4, 0.8, 1.0

Join = Literal["stop", "comma", "and", "or", "while", "then", "after", "but"]


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w'])(?:{words})(?![\w'])")


_JOINS: dict[Join, str] = {
    "then": r"\b(?:then|afterwards?|after (?:that|which)|next|finally|lastly|followed by|before|later(?: on)?)\b|->|→",
    "after": r"\bafter\b",
    "but": r"\b(?:but|yet|however|instead(?! of))\b",
    "or": r"\b(?:or|nor)\b|/",
    "while": r"\b(?:while|whilst|as (?:you|she|he|they)|with(?= an? )|meanwhile)\b",
    "and": r"\b(?:and|plus|also|as well as)\b|[&+]",
    "stop": r"[.;!?\n]",
    "comma": r"[,:()]| -+ ",
}
_JOIN = re.compile("((?:(?:{}) *)+)".format("|".join(_JOINS.values())))
_STOP_WORDS = r"stop(?:s|ped|ping)?|quits?|ceases?|no longer|no more|enough(?: with| of)?"
_STOP = _any_of(_STOP_WORDS)
_NOT = _any_of(
    rf"{_STOP_WORDS}|not|no|non|never|neither|none|nothing|nope|nah|cannot|\w+n't|without|sans|minus|less|0|except"
    r"|(?:do|does|did|wo|ca|should|must|would|could|is|are|ai)nt|avoid\w*|refrain\w*|abstain\w*|resist\w*|refus\w+"
    r"|suppress\w*|stifl\w+|hid(?:e|es|ing)|conceal\w*|skip\w*|omit\w*|remov\w+|forbid\w*|banned|prohibited|prevent\w*"
    r"|(?:hold|fight)(?:s|ing)? (?:back|off)|keep from|instead of|rather than|other than|far from|free of|devoid of"
    r"|lack\w*|disallowed|off.limits|out of the question|opposite of|forget|cancel|disable|exclude|steer clear of"
    r"|unable|incapable|fail\w*|declin\w+|wrong|inappropriate|unwanted|unnecessary|bad idea|mistake|hate|dislike|ban"
    r"|(?:stay|keep) away from|absent|absence of|unwilling|reluctant|unacceptable|unwelcome|spare (?:me|us)|ignore"
)
_FACES = r"(?:smil|grin|smirk|frown|laugh|blink|nod|wink|scowl|pout)\w*"
_WAYS = r"(?:left|right|up|down)"
# What looks like a negation or a join and is none, and the negations that have no word of their own.
_REWRITES = [
    (r"\b(?:don'?t|do not|never|can'?t|cannot|without) (?:ever )?(?:stop|stopping|quit)\b", "keep"),
    (r"\b(?:don'?t|do not|never) forget to\b|\bcan'?t help(?: but)?\b|\bnothing but\b", ""),
    (r"\b(head|shake|say|saying|signal|gesture|indicate|mean) no\b(?! (?:more|longer|to \w+ing|\w+ing))", r"\1 nay"),
    (r"\b(?:anything|everything|all) but\b", "not"),
    (r"\btoo (\w+) to\b", r"\1 but not"),
    (r"\bwith (?=no|not|0|never)", ""),
    (r"\b(?:un|non)-?(smil\w+|blinking|surprised|afraid|amused|frowning|laughing|worried)\b", r"not \1"),
    (r"\b(smile|grin|blink|fear|joy|laugh|mirth)[ -]?(?:less(?:ly)?|free)\b", r"not \1"),
    (rf"\b(?:drop|lose|wipe|kill|cut|ditch|end|erase|get rid of|take away|turn off)\w* (?:\w+ ){{0,2}}?"
     rf"(?:the|that|your|her|his|their|any) (?:\w+ )?({_FACES})(?: off(?: \w+ face)?)?", r"stop \1"),
    (rf"\b({_FACES}) (?:\w+ )?(?:fade|vanish|disappear|drop|end|die|go(?:es)? away|off\b|gone)\w*(?: away| out)?",
     r"stop \1"),
    (r"\bback and forth\b", "side to side"),
    (rf"\b({_WAYS}) and (?:to the )?(?={_WAYS}\b)", r"\1 "),
    (r"\bright (?:now|after that)\b", ""),
    (r"\b(?:nice|good) and\b|\bat the same time\b|\bsimultaneously\b", ""),
]  # fmt: skip
_SLIGHT = _any_of(
    r"slight(?:ly)?|subtl[ey]|faint(?:ly)?|gentl[ey]|soft(?:ly)?|mild(?:ly)?|lightly|barely|hardly|somewhat|small"
    r"|(?:just |ever so |only )?an? (?:tiny |little |wee )?(?:bit|little|touch|tad|hint|trace)(?: of)?|tiny|little"
    r"|kind of|sort of|kinda|ever so|weak(?:ly)?"
)
_STRONG = _any_of(
    r"very|really|extremely|absolutely|totally|utterly|completely|deeply|super|huge(?:ly)?|big|broad(?:ly)?|widely"
    r"|strong(?:ly)?|intense(?:ly)?|vigorous(?:ly)?|emphatic(?:ally)?|enthusiastic(?:ally)?|firm(?:ly)?|a lot|hard"
    r"|incredibly|terribly|dramatic(?:ally)?|exaggerated|massive|enormous"
)
_SIZES = ("big", "huge", "hard")  # these may be the action itself, as in "make big eyes"
_EXTREME = _any_of("furious|enraged|terrified|petrified|ecstatic|overjoyed|devastated|horrified|revolted")
_KEEP = _any_of(r"keeps?(?= \w+ing)|stays?|remains?")
_POLITE = _any_of(
    r"please|kindly|(?:can|could|would|will) you|i(?:'d| would)? (?:want|like|need) (?:you|her|him|them|it) to|just|now"
    r"|(?:make|have|let) (?:her|him|them|it|the (?:avatar|character|face))|try(?:ing)? to|make sure(?: to| you)?"
    r"|^ *(?:you|she|he|they|the (?:avatar|character|speaker))(?: should| must| will| is| are)?"
    r"|first|again|once more|briefly"
    r"|for a (?:moment|while|beat)|quickly|slowly|suddenly|gradually|quick|brief|thanks|thank you"
)
_FILLER = _any_of(
    r"an?|the|it|this|that|to|be|is|are|do|does|should|must|will|you|your|i|we|want|at|all|ever|any|of|from|so"
    r"|say|says|saying|speak\w*|talk\w*|deliver|read|line|lines|words|start\w*|begin\w*|look|looks|act|seem|appear|try"
    r"|allowed|permitted|wanted|needed|here|there|keep|stay|remain|hold|go|get|give|more|too|much|face|ok|okay|under"
    r"|circumstances|whatever|means|by|way|even|one|time|again|with|feel|off|out|an option"
    r"|on|account|make|pull|sound|let|would|her|his"
)
_SIMILE = re.compile(r"\b(?:like|as if|as though|because|so that|to show)\b")
_ON_A_WORD = re.compile(r"\b(?:when|whenever|on the (?:\w+ )?word|at the word|(?:after|before) (?:saying|the word))\b")
_VERB = re.compile(r"\b(smil|grin|nod|wink|blink|laugh|frown|shrug|sigh|gasp|squint|pout|smirk|glanc|look(?= away))"
                   r"(?:e|es|s|[dn]?ing)?\b")  # fmt: skip
_AUXILIARY = re.compile(r"(?:\b(?:is|are|be|should|must|will|would|can|may|do|does)|'s)\W*$")
_BARE_WAY = re.compile(rf"(?:to (?:the|your) )?{_WAYS}|away|back")


@dataclass(frozen=True)
class Clause:
    phrase: str  # what is to be done, without the words for when and how much
    join: Join  # to the clause before
    when: When
    strength: float | None = None
    negated: bool = False
    stops: bool = False  # the negation ends something, and says nothing of what came before


def parse_direction(text: str) -> tuple[Clause, ...]:
    """Checks all that can be checked without the take or the model."""
    marked, marks = mark_times(_cleaned(text))
    for pattern, replacement in _REWRITES:
        marked = re.sub(pattern, replacement, marked)
    if match := _ON_A_WORD.search(marked):
        raise InputError(
            f"direction: cannot tell the time from {match[0]!r}. Give seconds, or a tag such as [nod] in --text."
        )
    parts = _JOIN.split(marked)
    joins: list[Join] = ["stop", *map(_join, parts[1::2])]
    pieces = [
        _clause(piece, ("while" if _NOT.search(piece) is None else "but") if index else join, marks)
        for join, part in zip(joins, parts[::2], strict=True)
        for index, piece in enumerate(_pieces(part))
    ]
    clauses = _in_order(_with_scope(_gathered(pieces)))
    if not clauses:
        raise InputError("the direction names nothing to do. Write something like 'smile, then nod at 2s'.")
    return tuple(clauses)


def _cleaned(text: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"direction must be a string, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the direction is longer than {MAX_CHARACTERS:,} characters. Use --cues for so much.")
    text = re.sub("[\u2018\u2019\u201b\u02bc\u02b9\u2032\u00b4`\uff07]", "'", "\n".join(text.splitlines()))
    text = re.sub(r"[^\S\n]", " ", unicodedata.normalize("NFKC", text).lower())
    text = "".join(letter for letter in text if letter == "\n" or not unicodedata.category(letter).startswith("C"))
    if any(letter.isalpha() and not unicodedata.name(letter, "").startswith("LATIN") for letter in text):
        raise InputError("direction: only English is understood. Write it in English, or use --cues.")
    text = re.sub("[\u2010-\u2013\u2212]", "-", text).replace("\u2014", " - ")
    text = re.sub(r"n ?['\";,] ?t\b", "n't", text)
    text = re.sub(r"[\"“”*_\[\]]|(?<!\w)'|'(?!\w)", " ", text)
    # In "wink right at the end", "right" is no side.
    text = re.sub(
        r"(?<!the )(?<!your )(?<!to )(?<!look )(?<!turn )(?<!glance )(?<!tilt )(?<!head )right (?=at the)", "", text
    )
    return re.sub(" +", " ", text).strip()


def _join(words: str) -> Join:
    return next(join for join, pattern in _JOINS.items() if re.search(pattern, f" {words.strip(' ')} a "))


def _plain(text: str) -> str:
    """What is left for the model to read, or nothing if that names no action."""
    for pattern in (MARK, _POLITE, _SLIGHT, _NOT):
        text = pattern.sub(" ", text)
    text = " ".join(_STRONG.sub(lambda match: match[0] if match[0] in _SIZES else " ", text).split()).strip("-' ")
    return text if re.search(r"[^\W_]", _FILLER.sub("", _STRONG.sub("", text))) else ""


def _head(text: str) -> str:
    """Without a comparison that only colours it, as in "nod like you mean it"."""
    match = _SIMILE.search(text)
    if match and _plain(text[: match.start()]) and not _NOT.match(text[match.end() :].strip()):
        return text[: match.start()] + " ".join(MARK.findall(text[match.start() :]))
    return text


def _pieces(text: str) -> list[str]:
    """Parts what no word joins: "nod without smiling", "look away smiling"."""
    text = _head(text)
    if match := _NOT.search(text):
        before, after = text[: match.start()], text[match.start() :]
        if _plain(before) and _plain(after) and not _AUXILIARY.search(before) and match[0] not in ("less", "0"):
            return [*_pieces(before), after]
        return [text]
    verbs = list(_VERB.finditer(text))
    if len(verbs) > 1 and verbs[0][1] != verbs[1][1]:
        return [text[: verbs[1].start()], *_pieces(text[verbs[1].start() :])]
    return [text]


def _clause(text: str, join: Join, marks: dict[str, When]) -> Clause:
    when = When()
    for mark in MARK.findall(text):
        if when.at is not None and marks[mark].at not in (None, when.at):
            raise InputError(f"direction: {shown(_plain(text))} is given two times. Part them with 'and'.")
        when |= marks[mark]
    phrase, negated = re.sub(r"\b1\b", "one", _plain(text)), bool(_NOT.search(text))
    if re.search(r"\d|\b(?:nan|inf|infinity|hundred|thousand)\b", phrase):
        raise InputError(f"direction: cannot read the number in {shown(phrase)}. Write 'at 2s', 'for 2s' or '2 times'.")
    if when.count is not None and not 1 <= when.count <= MAX_COUNT:
        raise InputError(f"direction: a count must be from 1 to {MAX_COUNT}, not {when.count}.")
    if _KEEP.search(text) and when.until is None and when.lasts is None and not negated:
        when = replace(when, until=END)
    strength = SLIGHT if _SLIGHT.search(text) else STRONG if _STRONG.search(text) or _EXTREME.search(text) else None
    return Clause(phrase, join, when, strength, negated, bool(_STOP.search(text)))


def _gathered(pieces: list[Clause]) -> list[Clause]:
    """Gives a piece with no action of its own ("at 2s", "gently") to the clause that it is about."""
    clauses: list[Clause] = []
    ahead: Clause | None = None
    for index, piece in enumerate(pieces):
        last = clauses[-1] if clauses else None
        if last and _BARE_WAY.fullmatch(piece.phrase):
            piece = replace(piece, phrase=f"{_BARE_WAY.sub('', last.phrase).strip()} {piece.phrase}")
        if ahead:
            join = "then" if piece.join == "then" else ahead.join
            piece = replace(piece, join=join, when=ahead.when | piece.when, strength=piece.strength or ahead.strength)
            piece, ahead = replace(piece, negated=piece.negated or ahead.negated), None
        following = next((later for later in pieces[index + 1 :] if later.phrase), None)
        leads = following is not None and (pieces[index + 1] is following or not last) and not following.when.placed
        if piece.phrase:
            clauses.append(piece)
        elif last is None:
            ahead = piece
        elif piece.negated:
            if piece.stops and (piece.when.placed or piece.join == "then"):
                clauses.append(replace(piece, phrase=last.phrase))
            elif following is None:
                clauses[-1] = replace(last, negated=True)
            else:
                raise InputError("direction: cannot tell what a 'no' is about. Put it just before the action.")
        elif leads and piece.join != "and" and (piece.when.placed or piece.join == "then"):
            ahead = piece
        elif piece.when.placed and (last.when.placed or piece.join in ("and", "then")):
            clauses.append(replace(last, join="then", when=piece.when))
        else:
            clauses[-1] = replace(last, when=last.when | piece.when, strength=piece.strength or last.strength)
    return clauses


def _with_scope(clauses: list[Clause]) -> list[Clause]:
    """A negation runs on through a list: "don't nod, smile or wink". Where it might, it does."""
    for index in range(1, len(clauses)):
        before, clause = clauses[index - 1], clauses[index]
        if clause.negated:
            continue
        listed = next((later.join for later in clauses[index:] if later.join != "comma"), None) == "or"
        alike = clause.phrase.split()[0].endswith(("ing", "s")) and clause.join in ("comma", "and")
        joined = clause.join in ("and", "while") and not before.stops and not clause.when.placed
        if before.negated and (listed or alike or joined):
            when = before.when if clause.when == When() else clause.when
            clauses[index] = replace(clause, negated=True, stops=before.stops, when=when, join="while")
            if before.when == When():
                clauses[index - 1] = replace(before, when=when)
        elif clause.join == "or":
            raise InputError(f"direction: {shown(before.phrase)} or {shown(clause.phrase)}? Choose one.")
    return clauses


def _in_order(clauses: list[Clause]) -> list[Clause]:
    """In "nod after smiling", the smile comes first."""
    for index in range(1, len(clauses)):
        before, clause = clauses[index - 1], clauses[index]
        if clause.join == "after":
            clauses[index - 1 : index + 1] = replace(clause, join=before.join), replace(before, join="then")
    return clauses
