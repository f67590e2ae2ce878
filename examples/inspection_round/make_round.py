"""Makes the bags of an inspection round with three stations, so that you can try stations without a robot.

python make_round.py round            writes the folder round, with two bags, the stations and robot.yaml
python make_round.py --label monday   fills in the answers of a sample of those bags, as you would in `review`

docs/guides/inspection-round.md has the steps between and after.
"""

import argparse
import csv
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import scenes
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

ROUNDS = {"monday_bag": 20, "friday_bag": 10}
SECONDS_A_STOP = 60
START = 1_800_000_000  # the time of each bag's first frame, in seconds
TYPE = "sensor_msgs/msg/CompressedImage"


class Stop(NamedTuple):
    station: str
    state: str
    answer: str


def stops(bag: str) -> Iterator[Stop]:
    """On Monday the store is always in order. On Friday something is out of place on every third round."""
    random, rounds = np.random.default_rng(list(bag.encode())), ROUNDS[bag]
    pressures = np.linspace(0.5, 9.5, rounds) if bag == "monday_bag" else random.uniform(1, 9, rounds)
    for number, pressure in enumerate(random.permutation(pressures).round(1)):
        light = "red" if number % 3 == 0 else "green"
        change = scenes.CHANGES[number // 3] if bag == "friday_bag" and number % 3 == 1 else ""
        yield Stop("pump", light, light)
        yield Stop("store", change, "yes" if change else "no")
        yield Stop("boiler", str(pressure), str(pressure))


def drawn(station: str, state: str) -> scenes.Picture:
    return scenes.boiler(float(state)) if station == "boiler" else getattr(scenes, station)(state)


def jpeg(picture: scenes.Picture) -> np.ndarray:
    return cv2.imencode(".jpg", picture[..., ::-1])[1].ravel()


def write_bag(path: Path, random: np.random.Generator) -> None:
    """Each stop has three frames, a second apart: in the corridor, arriving with motion blur, and standing still."""
    store, corridor = get_typestore(Stores.LATEST), scenes.corridor()
    image, header, time = (store.types[name] for name in (TYPE, "std_msgs/msg/Header", "builtin_interfaces/msg/Time"))
    with Writer(path, version=8) as writer:
        topic = writer.add_connection("/camera/image_raw/compressed", TYPE, typestore=store)
        for number, stop in enumerate(stops(path.name)):
            place = drawn(stop.station, stop.state)
            for step, (seen, blur) in enumerate([(corridor, 15), (place, 7), (place, 1)]):
                second = START + number * SECONDS_A_STOP + step
                data = jpeg(scenes.photograph(seen, random, blur=blur))
                message = image(header(time(second, 0), "camera"), "jpeg", data)
                writer.write(topic, second * 10**9, store.serialize_cdr(message, TYPE))


def make(folder: Path) -> None:
    random = np.random.default_rng(1)
    for name in ("stations", "new"):
        (folder / name).mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("robot.yaml"), folder)
    for station, usual, now in [("pump", "green", "red"), ("store", "", scenes.CHANGES[0]), ("boiler", "5", "6.4")]:
        jpeg(scenes.photograph(drawn(station, usual), random, offset=0)).tofile(folder / "stations" / f"{station}.jpg")
        jpeg(scenes.photograph(drawn(station, now), random)).tofile(folder / "new" / f"{station}.jpg")
    for bag in ROUNDS:
        write_bag(folder / bag, random)
    print(f"Wrote {' and '.join(ROUNDS)}, robot.yaml, the stations' pictures and three new frames into {folder}.")


def label(sample: Path) -> None:
    with (sheet := sample / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        stop = list(stops(Path(row["bag"]).name))[int(float(row["time"])) // SECONDS_A_STOP]
        row["answer"] = stop.answer
    with sheet.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    print(f"Labelled {len(rows)} rows of {sheet}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--label", action="store_true", help="label the sample in this folder")
    flags = parser.parse_args()
    if flags.label and not (flags.folder / "labels.csv").is_file():
        parser.error(f"{flags.folder} has no labels.csv. Give the folder that `insightsee sample` wrote.")
    if not flags.label and flags.folder.exists():
        parser.error(f"{flags.folder} exists. Give the name of a new folder.")
    (label if flags.label else make)(flags.folder)
