format: talkinghead.cues
version: 1
cues:
  - {at: 0, until: 2.5, emotion: happy, strength: 0.7}
  - {at: 1.2, do: nod}
  - {at: 3, pose: {headYaw: 8, browInnerUp: 0.6}}
