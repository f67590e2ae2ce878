# The three stations of the drawn round. The paths start in the folder that make_round.py writes.
/**:
  ros__parameters:
    classifiers: [taught/]
    question_names: [pump_lamp, store_floor, boiler_pressure]
    questions:
      pump_lamp:
        question: Which light is on?
        choices: [red, green]
        station: stations/pump.jpg
        rois: [398, 92, 44, 76]
        strategy: taught
      store_floor:
        question: Is anything out of place?
        station: stations/store.jpg
        strategy: taught
      boiler_pressure:
        question: What is the pressure, in bar?
        kind: number
        station: stations/boiler.jpg
        rois: [255, 85, 130, 130]
        strategy: taught
