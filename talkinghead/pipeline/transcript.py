"""The words of the speech with their times: as a voice spoke them, aligned from a text, or transcribed."""

from contextlib import closing

from talkinghead.core.directing.anchors import needs_words
from talkinghead.core.directing.cues import Cue
from talkinghead.core.directing.tags import parse_script
from talkinghead.core.take.motion import Phoneme
from talkinghead.core.words import Word
from talkinghead.media.audio import Recording
from talkinghead.pipeline.loading import Loader, aligner
from talkinghead.pipeline.sources import Sources


def words_of(
    sources: Sources, heard: list[Phoneme] | None, load: Loader, notices: list[str]
) -> tuple[list[Word] | None, list[Cue]]:
    """The words, and the cues of a text's tags. A recording is transcribed only if something needs its words."""
    options, sound = sources.options, sources.sound
    if sources.spoken:
        return sources.spoken.words, sources.spoken.cues
    if sound and options.text is not None:
        script, language, lexicon = parse_script(options.text), options.language, options.lexicon
        return aligner()(script, heard or [], sound.seconds, language=language, lexicon=lexicon, notices=notices)
    if sound and (sources.wants_words or needs_words(sources.cues, options.direction)):
        return heard_words(sound, heard, options.language, load, notices), []
    return None, []


def heard_words(
    sound: Recording, heard: list[Phoneme] | None, language: str | None, load: Loader, notices: list[str]
) -> list[Word]:
    """`heard` are the sound's phonemes, if they are known."""
    transcriber = load.transcriber()
    if heard is None:
        with closing(sound.chunks()) as chunks:
            heard = load.animator().hear(chunks).intervals
    with closing(sound.chunks()) as chunks:
        return transcriber.transcribe(chunks, heard, notices, language)
