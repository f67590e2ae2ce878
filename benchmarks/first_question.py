"""The time of the first debate after the models have loaded, relative to later ones. It takes about a minute."""

import argparse
import statistics

import numpy as np
from common import photograph, report

from insightsee_ros import Engine, Frame, Question, Settings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="smolvlm-500m")
parser.add_argument("--later", type=int, default=4, help="how many debates follow the first")
flags, seconds = parser.parse_args(), []
with Engine(Settings(model=flags.model, timeout=600)) as engine:
    engine.load().result()
    for shift in range(1 + flags.later):  # so that no cache has seen the picture
        picture = Frame(np.roll(photograph("coffee.png"), shift, axis=1))
        decision = engine.ask(Question("Is the spoon to the right of the cup?", image=picture))
        assert decision.status in ("answered", "unsure"), decision.message
        seconds.append(decision.usage.seconds)
        print(f"  {seconds[-1]:.2f} s, {decision.usage.calls} calls", flush=True)
report("The first debate, relative to the median of later ones", f"{seconds[0] / statistics.median(seconds[1:]):.2f}x")
