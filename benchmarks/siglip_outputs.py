"""Compares the outputs of SigLIP 2 with those of the publisher's PyTorch code.

Run it in an environment that also has `torch` and `transformers`: python benchmarks/siglip_outputs.py PICTURE...
"""

import sys

import numpy as np
import torch
from common import report
from transformers import AutoModel, AutoProcessor

from insightsee_ros.cameras.pictures import read_picture
from insightsee_ros.networks.catalog import SIGLIP
from insightsee_ros.networks.siglip.checkpoint import REPOSITORY, REVISION, TOKENS
from insightsee_ros.networks.siglip.siglip import siglip_input

TEXTS = ("a photo of a cup.", "A Red Traffic Cone", "children's café, 2 Stühle", "梯子 \N{LADDER}\U0001fbf0")

frames, ours = list(map(read_picture, sys.argv[1:])), SIGLIP.get()
vectors = np.array([ours.picture_vector(siglip_input(frame)) for frame in frames])
logits = np.array([vectors @ text.weights + text.bias for text in map(ours.text_vector, TEXTS)])

processor = AutoProcessor.from_pretrained(REPOSITORY, revision=REVISION)
texts, pictures = [text.lower() for text in TEXTS], [frame.pixels for frame in frames]
inputs = processor(text=texts, images=pictures, padding="max_length", max_length=TOKENS, return_tensors="pt")
with torch.inference_mode():
    theirs = AutoModel.from_pretrained(REPOSITORY, revision=REVISION).eval()(**inputs)
report("Largest difference in a picture's vector", f"{abs(vectors - theirs.image_embeds.numpy()).max():.1e}")
report("Largest difference of a logit", f"{abs(logits - theirs.logits_per_text.numpy()).max():.1e}")
report("The publisher's logits", theirs.logits_per_text.numpy().round(3).tolist())
