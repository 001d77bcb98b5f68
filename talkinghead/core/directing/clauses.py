"""Cuts a direction into clauses, and reads their grammar: order, time, strength and negation."""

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
    rf"{_STOP_WORDS}|not|no|never|neither|none|nothing|cannot|\w+n't|(?:do|does|wo|ca|should)nt|without|sans|minus|0"
    r"|less|fewer|except|avoid\w*|refrain\w*|resist\w*|suppress\w*|stifl\w+|hid(?:e|es|ing)|skip|omit|remove|forbidden"
    r"|banned|prohibited|(?:hold|fight)(?:s|ing)? (?:back|off|in)|keep from|instead of|rather than|steer clear of"
)
_FACES = r"(?:smil|grin|smirk|frown|laugh|blink|nod|wink|scowl|pout)\w*"
_WAYS = r"(?:left|right|up|down)"
_SPEAKER = "(?:the )?(?:avatar|character|speaker|presenter|subject|person|man|woman|girl|guy)"
_WHOSE = "(?:the|that|your|her|his|any)"
_REWRITES = [
    # What looks like a negation and is none.
    (r"\b(?:don'?t|do not|never|can'?t|cannot|without) (?:ever )?(?:stop|stopping|quit)\b", "keep"),
    (r"\b(?:don'?t|do not|never) forget to\b|\bcan'?t help(?: but)?\b|\bnothing (?:but|else)\b", ""),
    (r"\b(head|shake|say|saying|signal|gesture|indicate|mean),? +no\b(?! +(?!with )\w)", r"\1 nay"),
    (r"\b(?:but )?not too (?:much|big|hard|wide|widely|strongly)(?= *(?:[,.;!]|$))", ", slightly"),
    (r"\b(?:(?:show |betray |with )?no|without(?: any)?) (?:emotion|expression|feeling)s?(?: at all)?\b", " neutral"),
    (r"\b(?:fight|hold|chok|blink)\w* back (?:the |your )?tears\b", "look sad"),
    (r"\b(?:can't|cannot|don't) believe (?:your|her|his) (?:eyes|ears)\b", "are surprised"),
    (r"\bgive nothing away\b", "look neutral"),
    (r"\banywhere but(?: at)?\b", "away from"),
    # Negations that have no word of their own.
    (r"\b(?:anything|everything|all) but\b|\bhold (?:the|your)(?= (?:laughter|smiles|nods|\w+ing)\b)", "not"),
    (r"\btoo (\w+) to\b", r"\1 but not"),
    (r"\b(?:un|non)-?(smil\w+|blinking|surprised|afraid|amused|frowning|laughing|worried)\b", r"not \1"),
    (r"\b(smile|grin|blink|fear|joy|laugh)[ -]?(?:less(?:ly)?|free)\b", r"not \1"),
    (rf"\b(?:drop|lose|wipe|kill|cut(?: out)?|ditch|end|get rid of|take away|turn off) {_WHOSE} ({_FACES})"
     r"(?: off(?: \w+ face)?)?", r"stop \1"),
    (rf"\b(?:let )?(?:{_WHOSE} )?({_FACES}) (?:fade|vanish|disappear|drop)s?\b(?! in)(?: away| out)?", r"stop \1"),
    (r"\b(?:re)?open them\b", "stop"),
    # What looks like a join and is none, and joins in other words.
    (r"\bback and forth\b", "side to side"),
    (rf"\b({_WAYS}) and (?:to the )?(?={_WAYS}\b)", r"\1 "),
    (rf"\b(an? (?!{_FACES})\w+)(?:,| and) (?=\w+ {_FACES})", r"\1 "),
    (r"\b(?:(?:go|shift|change|move|switch|transition)\w* )?from (\w+(?: \w+)?) to (?!ear|side|right|left)",
     r"\1 then "),
    (r"(^|[.;!] |\band )after ", r"\1then "),
    (r", (?=like |as if |as though )", " "),
    (r"\bas (\w+) as (?:an?|can|you can)\b", r"\1 like a"),
    # Words that add nothing.
    (r",? (?:(?<!hardly )(?<!barely )ever(?! so)|under any circumstances)\b,?|\bwith (?=no|0|never)", " "),
    (r"^(?:speak|talk|say|read|deliver|greet|welcome|respond|react|reply|answer|agree|confirm|get through)"
     r"(?: it| this| us| everyone| the (?:lines?|viewers?|audience))? (?:with\b|while\b|(?=without))", ""),
    (r"\b(?:right now|right after that|(?:nice|good|try|more) and|at the same time|simultaneously)\b", ""),
    (r"\bwould be (?:nice|good|great)\b|\bwhatever you do\b", ""),
]  # fmt: skip
_SLIGHT = _any_of(
    r"slight(?:ly|est)?|subtl[ey]|faint(?:ly|est)?|tiniest|smallest|gentl[ey]|soft(?:ly)?|mild(?:ly)?|lightly"
    r"|(?:only )?an? (?:tiny |little |wee )?(?:(?:bit|little|touch|tad|hint|trace)(?: of)?|(?:ghost|flicker) of)"
    r"|barely|hardly(?! ever)|somewhat|small|tiny|little|kind of|sort of|kinda|ever so|weak(?:ly)?"
)
_STRONG = _any_of(
    r"very|really|extremely|absolutely|totally|utterly|completely|deeply|super|huge(?:ly)?|big|biggest|broad(?:ly)?|widely"
    r"|strong(?:ly)?|intense(?:ly)?|vigorous(?:ly)?|emphatic(?:ally)?|enthusiastic(?:ally)?|firm(?:ly)?|a lot|hard"
    r"|incredibly|terribly|dramatic(?:ally)?|exaggerated|massive|enormous"
)
_SIZES = ("big", "huge", "hard")  # these may be the action itself, as in "make big eyes"
_EXTREME = _any_of("furious|enraged|terrified|petrified|ecstatic|overjoyed|devastated|horrified|revolted")
_KEEP = _any_of(r"keeps?(?= \w+ing)|stays?|remains?")
_POLITE = _any_of(
    r"please|pls|kindly|(?:can|could|would|will) (?:you|she|he)|just|now|first|again|once more|thanks|thank you"
    r"|i(?:'d| would)? (?:want|like|need|love)(?: (?:you|her|him|them|it|the \w+))? to(?: see)?|i(?:'d| would) like"
    rf"|i (?:want|need)|let's|(?:make|have|let) (?:her|him|it|the face|{_SPEAKER})|make sure(?: to| you| she| he)?"
    rf"|^ *(?:you|she|he|they|it|{_SPEAKER})(?:'re|'s(?= ))?|briefly|for a (?:moment|while|beat|bit)|quick|brief"
)
# Words that ask for nothing by themselves, as in "and hold it", and those that only round off a negation.
_FILLER = _any_of("an?|the|it|this|that|to|be|do|so|keep|hold|stay|start|begin|like that|that way|there|one|ok|okay")
_WITH_NOT = _any_of(
    r"i|(?:want|need)(?: to)?|any|at all|from|is|are|should|must|be|allowed|permitted|needed|wanted"
    r"|(?:so|too|as) (?:much|often)|too|even|here|there|anymore|whatsoever|(?:you )?dare|yourself|single"
    r"|(?:the|every) (?:urge|temptation) to"
)
_SIMILE = re.compile(
    r"\b(?:like (?=(?:an?|the(?! last| prev)|you|she|he|they|someone|something|it's)\b)|as if|as though"
    r"|to (?:show|signal|express|say|indicate|confirm|agree|disagree|convey|suggest|emphasi[sz]e|acknowledge|greet)\b)"
)
_QUESTION = re.compile(r"(?:^|[.,;!?\n] *)(?:does|is|are|should|must|do(?= you))\b(?! *n[o']t)[^.;!]*\?")
_QUOTED = re.compile(r"[\"“”„«»]|(?<!\w)'\w[^']*'(?!\w)")
_ON_A_WORD = re.compile(
    r"\b(?:when(?:ever)?|during|until|unless|(?<!as )if|(?:at|on) (?:\w+ ){1,2}words?)\b|^(?:before|later)\b"
)
_VERB = re.compile(r"\b(smil|grin|nod|wink|blink|laugh|frown|shrug|sigh|gasp|squint|pout|smirk|glanc|look(?= away))"
                   r"(?:e|es|s|[dn]?ing)?\b")  # fmt: skip
_AUXILIARY = re.compile(r"(?:\b(?:is|are|be|should|must|will|would|can|may|do|does)|'s)\W*$")
_BARE_VERB = re.compile(r"(?:(?:look|act|seem|sound|react|feel)\w*|(?:make|pull) a face|try|i|eyes|head)?")
_BARE_WAY = re.compile(rf"\b(?:(?:to (?:the|your) )?{_WAYS}|away|back|in|forward)\b")


@dataclass(frozen=True)
class Clause:
    phrase: str  # what is to be done, without the words for when and how much
    join: Join  # to the clause before
    when: When
    strength: float | None = None
    negated: bool = False
    stops: bool = False  # the negation ends something, and says nothing of what came before


def parse_direction(text: str) -> tuple[Clause, ...]:
    """Checks the grammar, which needs no take."""
    marked, marks = mark_times(_cleaned(text))
    for pattern, replacement in _REWRITES:
        marked = re.sub(pattern, replacement, marked)
    if _QUESTION.search(marked):
        raise InputError("direction: a question asks for nothing. Say what the face is to do, as in 'nod at 2s'.")
    if match := _ON_A_WORD.search(marked):
        raise _untimed(repr(match[0]))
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


def _untimed(what: str) -> InputError:
    return InputError(f'direction: cannot tell the time from {what}. Give seconds, or a word as in: nod on "free".')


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
    text = re.sub(r"^[\"“']([^\"“”]*)[\"”']$|(?<!at )(?<!on )[\"“'](yes|no|cheese)[\"”']", r"\1\2", text.strip())
    if _QUOTED.search(text):
        raise _untimed("a word in quotes")
    text = re.sub(r"[*_\[\]]|(?<!\w)'|'(?!\w)", " ", text)
    # In "wink right at the end", "right" is no side.
    text = re.sub(
        r"(?<!the )(?<!your )(?<!to )(?<!look )(?<!turn )(?<!glance )(?<!tilt )(?<!head )right (?=at the)", "", text
    )
    return re.sub(" +", " ", text).strip()


def _join(words: str) -> Join:
    return next(join for join, pattern in _JOINS.items() if re.search(pattern, f" {words.strip(' ')} a "))


def _plain(text: str) -> str:
    """What is left for the matcher to read, or nothing if that names no action."""
    for pattern in (MARK, _POLITE, _SLIGHT, *((_NOT, _WITH_NOT) if _NOT.search(text) else ())):
        text = pattern.sub(" ", text)
    text = " ".join(_STRONG.sub(lambda match: match[0] if match[0] in _SIZES else " ", text).split()).strip("-' ")
    return text if re.search(r"[^\W_]", _FILLER.sub("", _STRONG.sub("", text))) else ""


def _head(text: str) -> str:
    """Without a comparison that only colours it, as in "nod like you mean it"."""
    match = _SIMILE.search(text)
    if not match or _BARE_VERB.fullmatch(_plain(text[: match.start()])):
        return text
    return text[: match.start()] + " ".join(MARK.findall(text[match.start() :]))


def _pieces(text: str) -> list[str]:
    """Parts what no word joins: "nod without smiling", "look away smiling"."""
    text = _head(text)
    if match := _NOT.search(text):
        before, after = text[: match.start()], text[match.start() :]
        acts = not _BARE_VERB.fullmatch(_plain(before + " not")) and not _AUXILIARY.search(before)
        if acts and _plain(after) and match[0] not in ("less", "0"):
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
    if len(_NOT.findall(text)) > 1 or (negated and _SIMILE.search(phrase)):
        raise InputError(
            f"direction: cannot tell whether {shown(phrase)} is wanted. Say it, or put one 'not' before it."
        )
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
            ahead = None
        following = next((later for later in pieces[index + 1 :] if later.phrase), None)
        leads = following is not None and (pieces[index + 1] is following or not last) and not following.when.placed
        if piece.phrase:
            clauses.append(piece)
        elif piece.negated:
            if last and (piece.when != When() or (piece.stops and piece.join == "then")):
                clauses.append(replace(piece, phrase=last.phrase))
            elif last and following is None and not last.when.placed:
                clauses[-1] = replace(last, negated=True)
            else:
                raise InputError("direction: cannot tell what a 'no' is about. Put it just before the action.")
        elif last is None or (leads and piece.join != "and" and (piece.when.placed or piece.join == "then")):
            ahead = piece
        elif piece.join in ("then", "after") and piece.when == When():
            raise InputError(f"direction: cannot tell what comes before or after {shown(last.phrase)}. Give seconds.")
        elif piece.when.placed and (last.when.placed or piece.join in ("and", "then")):
            clauses.append(replace(last, join="then", when=piece.when))
        else:
            clauses[-1] = replace(last, when=last.when | piece.when, strength=piece.strength or last.strength)
    return clauses


def _with_scope(clauses: list[Clause]) -> list[Clause]:
    """A negation runs on through a list: "don't nod, smile or wink". Where it might, it does."""
    for index in range(1, len(clauses)):
        before, clause = clauses[index - 1], clauses[index]
        if clause.negated or (before.negated and clause.join != "or" and re.match("keep|stay|remain", clause.phrase)):
            continue
        listed = next((later.join for later in clauses[index:] if later.join != "comma"), None) == "or"
        alike = re.match(r"\w+(?:ing|[^su]s)\b", clause.phrase) and clause.join in ("comma", "and")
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
