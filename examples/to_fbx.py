"""Converts an exported GLB to FBX. Blender runs it:

blender --background --python examples/to_fbx.py -- take.glb take.fbx 25
"""

import sys
from fractions import Fraction

import bpy
import numpy as np

source, target, *rate = sys.argv[sys.argv.index("--") + 1 :]
fps = Fraction(rate[0] if rate else 25)
if "bool" not in vars(np):
    np.bool = bool  # Blender 3.4's importer uses this name, which the NumPy of Debian 12 lacks.

bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
scene.render.fps, scene.render.fps_base = round(fps), float(round(fps) / fps)
bpy.ops.import_scene.gltf(filepath=source)
# The exporter bakes the scene's frames, which are 1 to 250 whatever was imported.
scene.frame_start, scene.frame_end = 0, round(max(action.frame_range[1] for action in bpy.data.actions))
bpy.ops.export_scene.fbx(
    filepath=target,
    path_mode="COPY",
    embed_textures=True,
    bake_anim_use_all_actions=False,
    bake_anim_use_nla_strips=False,
    bake_anim_simplify_factor=0,
)
