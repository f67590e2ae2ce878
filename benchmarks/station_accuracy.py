"""How many visits are aligned to their station, how well, and whether another place is ever accepted.

python benchmarks/station_accuracy.py DATA/rounds

lot.*.jsonl has the true homography of each visit. revisit.jsonl has five places in twelve months, each with a
sideways shift that a person has marked. Those scenes have depth, so that one shift holds only roughly.
"""

import json
import time
from itertools import groupby
from pathlib import Path

import click
import numpy as np

from insightsee_ros import Roi
from insightsee_ros.cameras.pictures import read_picture
from insightsee_ros.cameras.stations.homography import distances, mapped
from insightsee_ros.cameras.stations.station import NotAtStation, Station
from insightsee_ros.cameras.transforms import use_one_opencv_thread

LAMP = Roi(400, 120, 28, 56)
WRONG_SHIFT = 35  # pixels, the limit that the authors of revisit use


def rows_of(file):
    return [row | {"image": file.parent / row["image"]} for row in map(json.loads, file.read_text().splitlines())]


def station_of(files):
    return Station("here", {str(file): read_picture(file) for file in files}, list(map(str, files)))


def placed(station, frame, roi):
    try:
        return station.placement(frame, roi)
    except NotAtStation:
        return None


def middle(area):
    return np.array([[area.x_offset + area.width / 2, area.y_offset + area.height / 2]])


def lot(station, rows):
    errors, seconds = [], []
    for row in rows:
        frame, began = read_picture(row["image"]), time.process_time()
        found = placed(station, frame, LAMP)
        seconds.append(time.process_time() - began)
        if found and placed(station, frame, Roi()):
            errors += [
                *distances(found.matrix, middle(LAMP), mapped(np.array(row["station_to_picture"]), middle(LAMP)))
            ]
    print(f"lot: {len(errors)} of {len(rows)} aligned, in a median of {1000 * np.median(seconds):.0f} ms of CPU.")
    print(f"  The lamp's place is off by {np.median(errors):.1f} px in the median, and {max(errors):.1f} px at most.")


def revisit(places, months):
    """Returns the stations."""
    stations, errors = [], {"whole picture": [], "region in the middle": []}
    for rows in places:
        stations.append(station := station_of([row["image"] for row in rows if row["month"] in months]))
        width, height = station.size
        for row in (row for row in rows if row["month"] not in months):
            frame = read_picture(row["image"])
            for own, roi in zip(
                errors.values(), (Roi(), Roi(width // 2 - 50, height // 2 - 50, 100, 100)), strict=True
            ):
                found = placed(station, frame, roi)
                shift = (mapped(found.matrix, middle(found.area)) - middle(found.area))[0, 0] if found else np.nan
                own.append(abs(shift - row["shift_from_first"]))
    print(f"revisit, from the months {months} ({sum(each.picture_count for each in stations)} pictures could be used):")
    for name, own in errors.items():
        aligned, wrong = np.isfinite(own).sum(), (np.array(own) > WRONG_SHIFT).sum()
        print(f"  {name}: {aligned} of {len(own)} aligned, {wrong} wrongly; at most {np.nanmax(own):.0f} px off.")
    return stations


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--every", default=1, help="Take only every Nth visit of the lot, and picture of another place.")
def main(folder, every):
    use_one_opencv_thread()
    visits = [*rows_of(folder / "lot.teach.jsonl"), *rows_of(folder / "lot.test.jsonl")]
    places = [list(rows) for _, rows in groupby(rows_of(folder / "revisit.jsonl"), lambda row: row["place"])]
    lot(of_the_lot := station_of([folder / "station.jpg"]), visits[::every])
    revisit(places, (1,))
    stations, accepted = [*revisit(places, (1, 4, 7, 10)), of_the_lot], []
    for own, rows in enumerate([*places, visits[::20], rows_of(folder / "lab.jsonl")[::4]]):
        for frame in (read_picture(row["image"]) for row in rows[::every]):
            accepted += [station.resemblance(frame) > 0 for index, station in enumerate(stations) if index != own]
    print(f"Pictures of another place: {sum(accepted)} of {len(accepted)} accepted.")


if __name__ == "__main__":
    main()
