"""Whether a model that loads can also see."""

import base64
import io

from PIL import Image, ImageDraw

from insightsee_ros.models.chat import Prompt, Shown
from insightsee_ros.models.client import Client
from insightsee_ros.models.errors import ModelError
from insightsee_ros.models.wire import request_body


async def check_sight(name: str, client: Client) -> None:
    picture, png = Image.new("RGB", (256, 256), "white"), io.BytesIO()
    ImageDraw.Draw(picture).ellipse((40, 40, 216, 216), fill=(0, 160, 0))
    picture.save(png, "PNG")
    url = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    prompt = Prompt(images=(Shown(url),), text="What colour is the circle? Answer in one word.", max_tokens=16)
    reply = await client.chat(request_body(name, prompt))
    if "green" not in reply.text.lower():
        raise ModelError(f"The embedded model {name} does not see: it calls a green circle {reply.text!r}.")
