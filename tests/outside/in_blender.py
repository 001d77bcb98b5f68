"""Run by Blender: imports a GLB, FBX or BVH of 25 fps, and reports what the head does in each frame."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

source, target = sys.argv[sys.argv.index("--") + 1 :]
bpy.ops.wm.read_factory_settings(use_empty=True)
if bpy.app.version < (3, 5):  # Debian 12 runs it on a newer NumPy and Python than its importers were written for
    from io_anim_bvh import import_bvh

    np.bool = bool
    import_bvh.open = lambda path, mode: Path(path).open(encoding="utf-8")  # noqa: SIM115
scene = bpy.context.scene
scene.render.fps = 25
importers = {".glb": bpy.ops.import_scene.gltf, ".fbx": bpy.ops.import_scene.fbx, ".bvh": bpy.ops.import_anim.bvh}
importers[Path(source).suffix](filepath=source)

[head] = scene.objects
keys = head.data.shape_keys.key_blocks[1:] if head.type == "MESH" else []
first, last = map(round, head.animation_data.action.frame_range)
frames = []
for frame in range(first, last + 1):
    scene.frame_set(frame)
    matrix = head.matrix_world @ head.pose.bones["Head"].matrix if head.pose else head.matrix_world
    active = [key for key in keys if key.value > 0.01]
    pairs = [pair for key in active for pair in zip(key.data, key.relative_key.data, strict=True)]
    moved = [(matrix @ point.co).x for point, rest in pairs if (point.co - rest.co).length > 0.001]
    frames.append({"matrix": np.array(matrix).tolist(), "active": [key.name for key in active], "moved_x": moved})
textured = [
    material
    for material in bpy.data.materials
    if any(node.type == "TEX_IMAGE" and node.image.size[0] for node in material.node_tree.nodes)
]
Path(target).write_text(json.dumps({"frames": frames, "shapes": len(keys), "textured": len(textured)}), "utf-8")
