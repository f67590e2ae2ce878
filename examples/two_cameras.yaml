/**:
  ros__parameters:
    camera_names: [front, wrist]  # on front/image and wrist/image, which the launch file remaps
    cameras:
      wrist:
        rotation: 90              # it is mounted sideways
    max_skew: 0.1                 # seconds between the frames of a question to both

    watch_names: [door]           # published on insightsee/watches/door, latched
    watches:
      door:
        question: Is the door open?
        cameras: [front]
        strategy: direct
        period: 1.0               # it looks this often, and calls the model only when the picture has changed
        confirmations: 2          # agreeing answers before it flips
