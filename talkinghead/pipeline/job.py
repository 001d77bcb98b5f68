"""Runs a whole job, for every front end."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from talkinghead.core.job import Job
from talkinghead.core.progress import Progress, watching
from talkinghead.face.avatar import Avatar
from talkinghead.face.video.avatar import VideoAvatar
from talkinghead.pipeline.conversation import converse
from talkinghead.pipeline.dubbing import Clip, dubbed
from talkinghead.pipeline.loading import Loader, group_shot_class
from talkinghead.pipeline.model import Model
from talkinghead.pipeline.notices import Notices
from talkinghead.pipeline.performance import Performance
from talkinghead.pipeline.plan import Plan, unnamed_output
from talkinghead.pipeline.result import Result
from talkinghead.pipeline.subject import avatars_of
from talkinghead.pipeline.writing import losses
from talkinghead.render.shot.shot import Shot

if TYPE_CHECKING:
    from talkinghead.render.video.shot import VideoShot


def run_job(model: Model, job: Job, progress: Progress) -> Result:
    """Makes one video with its thumbnail and exports, or without a portrait or a clip only the exports."""
    with watching(progress):
        return _run(model, job, progress)


def _run(model: Model, job: Job, progress: Progress) -> Result:
    load, notices = model._load, Notices(progress)
    plan = Plan.of(job, notices)
    options, targets, music = plan.sources.options, plan.targets, plan.sources.music
    if plan.subject:
        video = targets.video or unnamed_output(job.files, options)
        model._writer.signing.check(video)
        targets = replace(targets, video=video)
        notices += losses(video.format, options, options.fps, plan.speaks or music is not None)

    shot: Shot | VideoShot | None
    with ThreadPoolExecutor(1) as pool:  # importing the stages and sampling motion each leave a core idle
        staged, first_video = pool.submit(_staged, plan, job, load), not load.has("renderer")
        if plan.speaks:  # without speech, a bad --drive is refused before any network is loaded
            load.animator()
        avatars, shot = staged.result()
        notices += shot.notices if shot else dict.fromkeys(notice for avatar in avatars for notice in avatar.notices)
        notices.tell()
        ahead: list[Future] = []
        if shot and plan.speaks:
            if first_video and not plan.conversation:  # else the renderer may have kept this portrait
                ahead.append(pool.submit(shot.lift, load.rig().neutral))
            if (renderer := load.renderer()).threads > 1:
                ahead.append(pool.submit(shot.cast, renderer))
        made = _performed(model, plan, avatars, notices)
        for work in ahead:
            work.result()
    if clips := [avatar for avatar in avatars if isinstance(avatar, VideoAvatar)]:
        shot, made = dubbed(clips, made, options, load.renderer(), progress, notices)
    if targets.hold_sound:
        made = made.with_music(music, options.loudness, notices)
    return replace(model._writer.write(targets, made, avatars, shot, options, notices), seed=options.seed)


def _staged(plan: Plan, job: Job, load: Loader) -> tuple[list[Avatar], Shot | None]:
    """The faces that speak, and their shot. A clip's has to wait for the take, which says how much of it is shown."""
    if plan.subject is None:
        return [], None
    options = plan.sources.options
    avatars = avatars_of(plan.subject, plan.faces, job.files, options, load.rig())
    if isinstance(plan.subject, Clip):
        return avatars, None
    if plan.conversation:
        return avatars, group_shot_class()(avatars, options)
    return avatars, Shot(avatars[0], options)


def _performed(model: Model, plan: Plan, avatars: list[Avatar], notices: Notices) -> Performance:
    perform = partial(model._perform, progress=notices.progress, notices=notices)
    if plan.conversation:
        return converse(plan.conversation, avatars, plan.sources, model._speak, perform, notices)
    return perform(plan.sources, avatars[0] if avatars else None)
