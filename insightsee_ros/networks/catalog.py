"""Every network that `insightsee pull NAME` can fetch. An answerer names those that it needs in its Needs."""

from typing import Any

from insightsee_ros.networks.detector.detector import Detector
from insightsee_ros.networks.detector.owlvit import DETECTOR_NAME, OwlVit
from insightsee_ros.networks.dinov2 import EXTRACTOR_NAME, FeatureExtractor
from insightsee_ros.networks.network import Network
from insightsee_ros.networks.siglip.checkpoint import SIGLIP_NAME
from insightsee_ros.networks.siglip.siglip import Siglip

DINOV2 = Network(EXTRACTOR_NAME, FeatureExtractor)
OWLVIT = Network(DETECTOR_NAME, lambda: Detector(OwlVit()))
SIGLIP = Network(SIGLIP_NAME, Siglip)
NETWORKS: dict[str, Network[Any]] = {network.name: network for network in (DINOV2, OWLVIT, SIGLIP)}
