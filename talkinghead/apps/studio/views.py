"""The HTML of the video and of all that is shown with it. Whatever a visitor wrote or named is escaped here."""

from html import escape
from urllib.parse import quote

from talkinghead.apps.studio.command import output_stem
from talkinghead.apps.studio.downloads import url
from talkinghead.apps.studio.messages import for_page
from talkinghead.apps.studio.plot import plot
from talkinghead.apps.studio.uploads import Upload
from talkinghead.apps.studio.videos import Video
from talkinghead.apps.studio.worker import Task

EXPORTS = {
    ".srt": "Captions",
    ".wav": "Speech",
    ".json": "Take",
    ".glb": "3D face",
    ".bvh": "Head motion",
    ".csv": "Live Link Face",
    ".tsv": "Rhubarb",
    ".rhubarb.json": "Rhubarb",
}


def error(text: str) -> str:
    return f'<p class="mistake" role="alert">{escape(text)}</p>' if text else ""


def listener(recording: Upload | None) -> str:
    if recording is None:
        return ""
    return f'<audio src="/gradio_api/file={quote(str(recording.path))}" controls preload="metadata"></audio>'


def empty(text: str = "Your video will play here.") -> str:
    return f'<div class="screen waiting"><span class="play"></span><p role="status">{text}</p></div>'


def working(task: Task | None) -> str:
    text, value = "Getting ready", ""
    if task and task.cancelled.is_set():
        text = "Stopping"
    elif task and not (task.future.running() or task.future.done()):
        text = "Waiting for another video to finish"
    elif task and (state := task.state):
        share = state[1] / max(state[2], 1)
        text, value = f"{escape(state[0])} {share:.0%}", f' value="{share:.3f}"'
    return f'<div class="screen waiting"><p>{text}</p><progress aria-label="Progress"{value}></progress></div>'


def player(video: Video) -> str:
    result, source = video.result, url(video, "video")
    notices = (for_page(notice, video.order.uploads.values()) for notice in result.notices if "--face" not in notice)
    return (
        f'<div class="screen"><video src="{source}" controls autoplay playsinline></video></div>'
        f'<a class="save" href="{source}" download="{escape(output_stem(video.order) + video.path.suffix)}">'
        f"Download the video <small>{result.width}\N{MULTIPLICATION SIGN}{result.height}, {result.seconds:.1f} s"
        "</small></a>" + "".join(f'<p class="hint">{escape(notice)}</p>' for notice in notices)
    )


def details(video: Video) -> str:
    stem, possible = output_stem(video.order), video.exports
    exports = "".join(
        _link(url(video, suffix), stem + suffix, f"{label} <small>{suffix}</small>")
        for suffix, label in EXPORTS.items()
        if suffix in possible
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
