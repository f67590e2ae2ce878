"""Which weights of SigLIP 2 are used, the sizes of their inputs, and the files that they are converted to."""

SIGLIP_NAME = "siglip2-base"
REPOSITORY, REVISION = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
SIDE, TOKENS, WIDTH = 224, 64, 768
SIGLIP_ID = f"{REPOSITORY}@{REVISION} {SIDE}px"
"""Stored vectors name this. It must change whenever the same picture would get another vector."""
PICTURE_FILE, TEXT_FILE, PIECES_FILE, VOCABULARY_FILE = "picture.onnx", "text.onnx", "pieces.sqlite", "words.npy"
