"""Copy this folder to ComfyUI's custom_nodes/talkinghead_node. The node itself comes with the package."""

from talkinghead.integrations.comfyui import NODE_CLASS_MAPPINGS, NODE_DISPLAY_NAME_MAPPINGS

__all__ = ["NODE_CLASS_MAPPINGS", "NODE_DISPLAY_NAME_MAPPINGS"]
