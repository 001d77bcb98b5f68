# talk --image examples/face.png --audio examples/line.wav --cues examples/cues.yaml
version: 1
cues:
  - {at: 0, until: 2.5, emotion: happy, strength: 0.7}
  - {at: 1.2, do: nod}
  - {at: 3.0, pose: {headYaw: 8, browInnerUp: 0.6}}
  - {at: 4.0, do: wink}
