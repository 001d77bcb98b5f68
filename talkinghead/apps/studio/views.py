"""The HTML of the video and of all that is shown with it. Whatever a visitor wrote or named is escaped here."""

from html import escape
from typing import Any
from urllib.parse import quote

from talkinghead.apps.studio.messages import notices_for_page
from talkinghead.apps.studio.picker import hints
from talkinghead.apps.studio.plot import plot
from talkinghead.apps.studio.uploads import Upload
from talkinghead.apps.studio.videos import THUMBNAIL, Video, output_stem
from talkinghead.apps.studio.visits import Visits

PREFIX = "/studio"
MAX_RECENT = 20
EMPTY = '<div class="screen waiting"><span class="play"></span><p>Your video will play here.</p></div>'
EXPORTS = {
    THUMBNAIL: "Thumbnail",
    ".srt": "Captions",
    ".vtt": "Web captions",
    ".ass": "Styled captions",
    ".words.json": "Word times",
    ".wav": "Speech",
    ".json": "Take",
    ".glb": "3D face",
    ".bvh": "Head motion",
    ".csv": "Live Link Face",
    ".tsv": "Rhubarb",
    ".rhubarb.json": "Rhubarb",
}


def url(video: Video, name: str) -> str:
    """`name` is "video", an export's suffix, or one of the video's inputs."""
    return f"{PREFIX}/{video.key}/{quote(name, safe='')}"


def error(text: str) -> str:
    return f'<p class="mistake" role="alert">{escape(text)}</p>' if text else ""


def listener(recording: Upload | None) -> str:
    if recording is None:
        return ""
    return f'<audio src="/gradio_api/file={quote(str(recording.path))}" controls preload="metadata"></audio>'


def news(visits: Visits, visitor: str) -> dict[str, Any]:
    """What the page keeps asking for. It has a text only while a video is being made."""
    visit = visits.of(visitor)
    version, text = visit.version, ""
    if task := visit.working:
        text = "Getting ready"
        if task.cancelled:
            text = "Stopping"
        elif ahead := visits.runner.ahead_of(task):
            text = f"Waiting for {'another video' if ahead == 1 else f'{ahead} other videos'} to finish"
        elif task.setting_up:
            text = task.setting_up
        elif task.state:
            text = f"{task.state[0]}, {task.share:.0%} done"
    return {"run": visits.run, "version": version, "text": text, "share": task.share if task else 0}


def status(visitor: str, state: dict[str, Any], note: str) -> str:
    bar = '<progress aria-label="Progress"></progress>' if state["text"] else ""
    return (
        f'<div data-visitor="{quote(visitor, safe="")}" data-run="{state["run"]}" data-version="{state["version"]}">'
        f"<p>{escape(state['text'] or note)}</p>{bar}</div>"
    )


def recent(videos: list[Video], shown: Video) -> str:
    chips = [
        f'<button class="chip" data-action="play" data-key="{video.key}"{" aria-current=true" * (video is shown)}>'
        f"{number}. {escape(output_stem(video.order)[:40])} <small>{video.result.seconds:.1f} s</small></button>"
        for number, video in enumerate(videos, 1)
    ]
    return f'<p class="hint">Your videos</p><div class="chips">{"".join(chips[-MAX_RECENT:])}</div>' * (len(chips) > 1)


def player(video: Video, autoplay: bool) -> str:
    result, source = video.result, url(video, "video")
    return (
        # With its size stated, it has its place before it has loaded, so that the page scrolls far enough.
        f'<div class="screen"><video src="{source}" width="{result.width}" height="{result.height}" controls '
        f"playsinline{' autoplay' * autoplay}></video></div>"
        f'<a class="save" href="{source}" download="{escape(output_stem(video.order) + video.path.suffix)}">'
        f"Download the video <small>{result.width}\N{MULTIPLICATION SIGN}{result.height}, {result.seconds:.1f} s"
        "</small></a>" + hints(notices_for_page(result.notices, video.order.uploads.values()))
    )


def details(video: Video) -> str:
    stem, possible = output_stem(video.order), video.exports
    exports = "".join(
        _link(url(video, suffix), stem + suffix, f"{label} <small>{suffix}</small>")
        for kind, label in EXPORTS.items()
        for suffix in possible
        if suffix.lstrip(".0123456789") == kind[1:]  # a conversation has .1.json and .2.json
    )
    inputs = "".join(_link(url(video, name), name, escape(name)) for name in video.inputs)
    return (
        f'<section class="card"><h2>The performance</h2><p class="hint">Click it to jump in the video.</p>'
        f'{plot(video.motion, video.sound)}</section><div class="pair">'
        f'<section class="card"><h2>Exports</h2><p class="hint">For editors, game engines and 3D programs.</p>'
        f'<div class="chips">{exports}</div><p class="mistake" role="alert" hidden></p></section>'
        f'<section class="card"><h2>The same from the command line</h2><pre><code>{escape(video.command)}</code></pre>'
        f'<div class="chips"><button class="chip" data-copy>Copy</button>'
        f"{'<span class=hint>Run it beside your files and these:</span>' if inputs else ''}{inputs}</div>"
        "</section></div>"
    )


def _link(address: str, name: str, label: str) -> str:
    return f'<a class="chip" href="{address}" download="{escape(name)}">{label}</a>'
