import base64
import csv
import datetime
import json
import unicodedata
from collections import Counter

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from insightsee_ros import Roi
from insightsee_ros.evaluation.datasets.dataset import open_dataset
from insightsee_ros.evaluation.errors import InputError
from support.datasets import encoded, picture, shows_red, write_bag, write_rows

RED, BLUE = encoded(picture(True)), encoded(picture(False))
SHEET = "id,image,question,choices,answer\n1,pics/a.png,Ist die Tür groß?,offen|zu,B\n2,pics/a.png,Is it red?,,yes\n"


def save(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content, indent=1).encode())
    return path


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SHEET, "utf-8"),
        (SHEET, "utf-8-sig"),
        (SHEET.replace(",", ";").replace("\n", "\r\n"), "cp1252"),
        (SHEET.replace(",", "\t"), "utf-16"),
        ("Labels, March\n\n" + SHEET.replace("\n2", "\n,,,,\n\n2"), "utf-8"),
        (SHEET.replace("question,choices", " Question ,OPTIONS").replace(",B", ",b").replace("yes", "TRUE"), "utf-8"),
        (SHEET.replace("pics/a.png", "Pics\\A.PNG"), "utf-8"),
        (SHEET.replace("pics/a.png", "C:\\Users\\me\\Labels\\pics\\a.png"), "utf-8"),
        (SHEET.replace("\n", "\r"), "utf-8"),
        ("sep=;\n" + SHEET.replace(",", ";"), "utf-8"),
        (unicodedata.normalize("NFD", SHEET).replace(" ", "\N{NO-BREAK SPACE}").replace("?", "?\0"), "utf-8"),
        (SHEET.replace("choices", "A,B").replace("|", ",").replace(",,", ",,,"), "utf-8"),
        (SHEET.replace("choices", "A),B)").replace("|", ",").replace(",,", ",,,"), "utf-8"),
        (SHEET.replace("yes", "yes,"), "utf-8"),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(items, tmp_path, text, encoding):
    save(tmp_path / "pics" / "a.png", RED)
    found = items(save(tmp_path / "labels.txt", text.encode(encoding)))
    assert [(i.id, i.question, i.choices, i.reference) for i in found] == [
        ("1", "Ist die Tür groß?", ("offen", "zu"), "zu"),
        ("2", "Is it red?", (), "yes"),
    ]


@pytest.mark.parametrize(
    ("row", "kind", "reference"),
    [
        ({"answer": True}, "yes_no", "yes"),
        ({}, "yes_no", None),
        ({"question": "How many cups?", "answer": 0}, "count", "0"),
        ({"question": "How many cups?", "answer": "Three"}, "count", "3"),
        ({"answer": "No, it is blue."}, "text", "No, it is blue."),
        ({"options": ["Yes", "No"], "answer": False}, "choice", "No"),
        ({"choices": ["None", "3"], "answer": "None"}, "choice", "None"),
        ({"choices": [2, 3], "answer": 3}, "choice", "3"),
        ({"choices": [2, 3], "answer": "3.0"}, "choice", "3"),
        ({"answer": "1.0"}, "yes_no", "yes"),
        ({"question": "How many cups?", "answer": "\N{FULLWIDTH DIGIT THREE}"}, "count", "3"),
        ({"choices": ["A", "B"], "answer": "B"}, "choice", "B"),
        ({"choices": ["x", "x", "y"], "answer": "C"}, "choice", "y"),
        ({"probe": 0, "answer": 1}, "yes_no", "yes"),
        ({"answer": float("nan")}, "yes_no", None),
        ({"choices": {"B": "cart", "A": "box"}, "answer": "A"}, "choice", "box"),
        ({"choices": {"a": "box", "B": "cart"}, "answer": "A"}, "choice", "box"),
        ({"choices": {"A": "box", "C": "cart", "D": "bin"}, "answer": "C"}, "choice", "cart"),
        ({"choices": '{"A": "box", "B": "cart|bin"}', "answer": "B"}, "choice", "cart|bin"),
        ({"A": "box", "B": "", "C": "cart", "answer": "C"}, "choice", "cart"),
        ({"probe": "hallucination", "answer": "no"}, "text", "no"),
    ],
)
def test_a_label_becomes_the_answer_that_a_decision_would_give(items, tmp_path, row, kind, reference):
    [item] = items(write_rows(tmp_path, [row]))
    assert (item.kind, item.reference) == (kind, reference)


def test_the_optional_fields(items, tmp_path):
    row = {"rois": [[1, 2, 3, 4]], "group": "dock", "capabilities": ["OCR"], "difficulty": 3, "context": "It rains."}
    [item] = items(write_rows(tmp_path, [row]))
    assert (item.rois, item.group, item.capabilities, item.difficulty) == ((Roi(1, 2, 3, 4),), "dock", ("ocr",), 3)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"choices": ["B", "A"], "answer": "A"}, "line 2: answer 'A' fits two choices"),
        ({"choices": ["x", "y"], "answer": "E"}, "line 2: answer 'E' is neither"),
        ({"choices": [{"label": "A", "text": "x"}, {"label": "B", "text": "y"}]}, "line 2: choices must be plain"),
        ({"choices": {"text": ["x", "y"], "label": ["A", "B"]}}, "line 2: choices must be plain"),
        ({"choices": [["A", "x"], ["B", "y"]]}, "line 2: choices must be plain"),
        ({"choices": {"1": "x", "2": "y"}}, "line 2: choices must be plain"),
        ({"choices": {"a": "x", "A": "y", "B": "z"}}, "line 2: choices must be plain"),
        ({"A": "x", "B": "y", "D": "z"}, "line 2: it has a choice D but no column C"),
        ({"answer": [{"answer": "yes"}]}, "line 2: answer must be a text"),
        ({"question": "What is it?", "answer": "#N/A"}, "line 2: answer is #N/A, which a failed formula leaves"),
        ({"answer": "yse"}, "line 2: answer is 'yse', but the question asks for yes or no"),
        ({"question": "How many cups?", "answer": ".5"}, "asks for a whole number"),
        ({"question": ""}, "line 2: The question is empty"),
        ({"kind": "bool"}, "line 2: kind is 'bool'"),
        ({"id": "q0"}, "line 2: the id 'q0' is used twice"),
        ({"image": "gone.png"}, "line 2, id q1: the picture gone.png is not in"),
        ({"image": "data.jsonl"}, "not a picture"),
        ({"image": ""}, "line 2: it has no picture"),
        ({"image": "", "time": 3}, "Give --bag"),
        ({"parent": "q9"}, "its parent 'q9'"),
        ({"parent": "q1"}, "circle"),
        ({"rois": [[1, 2, "x"]]}, "rois must be"),
        ({"rois": [[1, 2, 3]]}, "rois must be"),
        ({"rois": [[0.1, 0.2, 0.3, 0.4]]}, "rois must be .* in pixels"),
        ({"difficulty": 4}, "line 2: difficulty is 4"),
        ({"bag": "b", "time": "1:75"}, "line 2: time is '1:75'"),
        ({"bag": "b", "time": "1,234.5"}, "line 2: time is '1,234.5'"),
    ],
)
def test_a_bad_row_is_named_with_its_file_place_and_cause(items, tmp_path, row, cause):
    with pytest.raises(InputError, match=rf"data\.jsonl: .*{cause}"):
        items(write_rows(tmp_path, [{}, row]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no header"),
        (b"image,question\n", "no question"),
        (b"image,question\na.png,Red, or blue?\n", "row 2 has more cells"),
        (b'{"question": "a", "image": "a"}\n{oops}\n', "line 2 is not JSON"),
        (b'image,question\na.png,"Red?\nb.png,Blue?\n', "row 2: a quote in it is unclosed"),
        (b"image;qestion\na.png;Red?\n", "Row 1 has 'qestion': did you mean 'question'"),
        (b"[1]", "entry 1 is not an object"),
        (b"#ROSBAG V2.0\n", "it is a bag"),
    ],
)
def test_a_bad_file_is_named(items, tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        items(save(tmp_path / "data", content))


def test_whole_numbers_may_have_a_point_or_quotes(items, tmp_path):
    [item] = items(write_rows(tmp_path, [{"rois": [[1.0, "2", 3, 4.2]], "difficulty": "2.0"}]))
    assert (item.rois, item.difficulty) == ((Roi(1, 2, 3, 4),), 2)
    assert type(item.rois[0].x_offset) is int


@pytest.mark.parametrize("time", ["83.5", "83,5", "83.5 s", "1:23.5", "1:23,5", "00:01:23.500"])
def test_a_time_is_read_however_it_is_written(items, tmp_path, time):
    bag = write_bag(tmp_path / "bag", seconds=[0, 83, 84])
    sheet = save(tmp_path / "times.csv", f"topic;time;question\n/cam;{time};Is it red?\n".encode())
    assert [item.time for item in items(sheet, bag=bag)] == [83.5]


@pytest.mark.parametrize(("end", "encoding"), [("\r\n", "utf-8-sig"), ("\r", "cp1252"), ("\n \n", "utf-16")])
def test_json_lines_read_the_same_however_they_were_saved(items, tmp_path, end, encoding):
    save(tmp_path / unicodedata.normalize("NFD", "tür.png"), RED)
    line = '{"Image": "tür.png", "Question": "Is it red?", "Answer": "YES"}' + end
    assert [item.reference for item in items(save(tmp_path / "data.jsonl", (line * 2).encode(encoding)))] == ["yes"] * 2


def test_the_extension_settles_what_the_first_line_cannot(items, tmp_path):
    save(tmp_path / "pics" / "a.png", RED)
    assert len(items(save(tmp_path / "data.csv", f"[Draft]\n{SHEET}".encode()))) == 2
    with pytest.raises(InputError, match=r"line 1 is not JSON.*no comments"):
        items(save(tmp_path / "data.jsonl", b'// March\n{"question": "Red?"}'))


def test_two_windows_paths_are_never_taken_for_one_picture(items, tmp_path):
    with pytest.raises(InputError, match=r"line 2.*could both be"):
        items(write_rows(tmp_path, [{"image": f"D:\\{day}\\0.png"} for day in ("monday", "tuesday")]))


def test_a_dimension_is_one_however_it_is_typed(items, tmp_path):
    path = write_rows(tmp_path, [{"dimension": name} for name in ("doors.", "Doors", "DOORS", "Doors", "bays")])
    assert [item.dimension for item in items(path, dimensions=["doors"])] == ["Doors"] * 4


def test_a_group_is_one_however_it_is_typed(items, tmp_path):
    path = write_rows(tmp_path, [{"group": name} for name in ("Bay", "bay", "Bay", "dock", "")])
    assert [item.group for item in items(path)] == ["Bay", "Bay", "Bay", "dock", ""]


def test_a_mistyped_column_suggests_the_right_one_once(items, tmp_path, caplog):
    items(write_rows(tmp_path, [{"answer": "yes", "notes": ""}, {"anwser": "no"}, {"anwser": "no"}]))
    [warning] = [message for message in caplog.messages if "Did you mean" in message]
    assert warning.endswith("data.jsonl: line 2: 'anwser' is not read. Did you mean 'answer'?")


def save_table(path, rows, merged=()):
    save(path.parent / "a.png", RED)
    if path.suffix != ".xlsx":
        separator = "," if path.suffix == ".csv" else "\t"
        return save(path, "\n".join(separator.join(map(str, row)) for row in rows).encode("cp1252"))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize("name", ["labels.csv", "labels.xlsx"])
@pytest.mark.parametrize(
    "extra",
    [{"x": 120, "y": 45}, {"Left out": "no"}, {"time": "2026-03-01 14:02"}, {"time": datetime.time(14, 2)}],
    ids=str,
)
def test_other_columns_change_nothing(items, tmp_path, caplog, name, extra):
    row = {"image": "a.png", "question": "Which?", "A": "red", "B": "blue", "answer": "A"} | extra
    [item] = items(save_table(tmp_path / name, [list(row), list(row.values())]))
    assert (item.choices, item.reference, item.time, caplog.messages) == (("red", "blue"), "red", None, [])


def seed_row(number, **changes):
    choices = {f"choice_{letter}": letter * 2 for letter in "abcd"}
    usual = {
        "question_id": str(number),
        "question": "Which?",
        "answer": "C",
        "data_id": "123_456",
        "data_type": "image",
    }
    return usual | choices | {"question_type_id": 3} | changes


def test_seed_bench_uses_its_own_map_and_counts_the_videos(tmp_path):
    save(tmp_path / "SEED-Bench-image" / "123_456", RED)
    rows = [seed_row(1), seed_row(2, data_type="video"), seed_row(3, data_type="Single Image", data_id=["123_456"])]
    document = {"questions": rows, "question_type": {"Instance Location": 3, "Instance Attributes": 4}}
    with open_dataset(save(tmp_path / "seed.json", document)) as dataset:
        assert (dataset.format, dataset.left_out) == ("SEED-Bench", {"video": 1})
        assert [(i.id, i.dimension, i.reference) for i in dataset.items()] == [
            ("1", "instance_location", "cc"),
            ("3", "instance_location", "cc"),
        ]


def test_hub_parquet(items, tmp_path):
    rows = [seed_row(n, image=[{"bytes": data, "path": None}]) for n, data in enumerate([RED, BLUE])]
    parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "test-00000.parquet")
    red, blue = items(tmp_path)
    assert [shows_red(item) for item in (blue, red)] == [False, True]
    assert (red.reference, red.dimension) == ("cc", "instance_attributes")


def test_vlmevalkit_tsv(items, tmp_path):
    large = base64.b64encode(BLUE + bytes(200_000)).decode()
    with (tmp_path / "bench.tsv").open("w", newline="") as file:
        csv.writer(file, delimiter="\t").writerows(
            [
                ["index", "question", "hint", "A", "B", "C", "answer", "category", "image"],
                ["7", "Which?", "Two\nlines", "None", "NaN", "", "A", "OCR", "8"],
                ["8", "Which?", "", "x", "y", "z", "C", "OCR", large],
            ]
        )
    first, second = items(tmp_path / "bench.tsv")
    assert (first.id, first.choices, first.reference, first.context) == ("7", ("None", "NaN"), "None", "Two\nlines")
    assert first.pictures == second.pictures
    assert not shows_red(first)


def test_a_table_with_an_index_is_not_taken_for_vlmevalkit(tmp_path):
    name = save(tmp_path / "images" / f"{'monday' * 12}.png", RED).relative_to(tmp_path)
    rows = [["index", "id", "image", "question"], [1, "dock", name, "Is the café red?"]]
    with open_dataset(save_table(tmp_path / "own.tsv", rows)) as dataset:
        [item] = dataset.items()
        assert (dataset.format, item.id, item.question, shows_red(item)) == ("CSV", "dock", "Is the café red?", True)


@pytest.mark.parametrize(("column", "expected"), [("id", "dock"), ("notes", "7")])
def test_vlmevalkit_tsv_with_pictures_beside_it(items, tmp_path, column, expected):
    rows = [["index", column, "image_path", "question", "hint"], [7, "dock", "a.png", "Is it red?", "It rains."]]
    [item] = items(save_table(tmp_path / "bench.tsv", rows))
    assert (item.id, item.context, shows_red(item)) == (expected, "It rains.", True)


def test_mm_vet_and_pope(items, tmp_path):
    save(tmp_path / "images" / "v1_0.png", RED)
    entry = {"imagename": "v1_0.png", "question": "What is x?", "answer": "1<OR>one", "capability": ["rec", "spat"]}
    [vet] = items(save(tmp_path / "mm-vet.json", {"v1_0": entry}))
    assert (vet.id, vet.kind, vet.reference, vet.capabilities) == ("v1_0", "text", "1<OR>one", ("space", "vi"))
    line = json.dumps({"question_id": 5, "image": "v1_0.png", "text": "Is there a cat or a dog?", "label": "no"})
    [pope] = items(save(tmp_path / "pope.json", line.encode()))
    assert (pope.id, pope.kind, pope.reference) == ("5", "yes_no", "no")


def test_ssr_vles_tasks_become_chains(items, tmp_path):
    save(tmp_path / "images" / "Stall.PNG", RED)
    tags = {
        "capability_vision": ["vi", ""],
        "capability_language": ["math"],
        "capability_robu": ["hallucination", "input"],
    }
    whole = {"level": [1, 2], "degree": [0, 1, 2], "question": ["See?", "Sum?", ["Dog?", "Sme?"]]}
    tasks = {
        "t1": {"imagename": "stall.png", "answer": ["a", "b", ["c", "d"]]} | whole | tags,
        "t2": {"imagename": "stall.png", "degree": [0], "question": "Alone?", "answer": "e"},
    }
    found = items(save(tmp_path / "ssr.json", tasks))
    assert [(i.id, i.level, i.parent, i.reference, i.capabilities, i.difficulty) for i in found] == [
        ("t1/0", "vision", "", "a", ("vi",), 1),
        ("t1/1", "language", "t1/0", "b", ("math",), 2),
        ("t1/2.0", "robustness", "", "c", ("hallucination",), None),
        ("t1/2.1", "robustness", "", "d", ("input",), None),
        ("t2/0", "vision", "", "e", (), None),
    ]


def test_a_sample_is_seeded_and_shares_equally(items, tmp_path):
    path = write_rows(tmp_path, [{"dimension": name} for name in "a" * 20 + "b" * 20 + "c" * 2])
    first, again, other = (items(path, size=12, seed=seed) for seed in (1, 1, 2))
    assert Counter(item.dimension for item in first) == {"a": 5, "b": 5, "c": 2}
    assert [item.id for item in first] == [item.id for item in again] != [item.id for item in other]


def test_probes_are_seeded_and_keep_the_answer(items, tmp_path):
    path = write_rows(tmp_path, [{"question": 'Is "Gate" 1234 open?', "answer": "yes"}])
    original, mistyped, reformatted = items(path, probes=True)
    assert len({item.question for item in (original, mistyped, reformatted)}) == 3
    assert mistyped.question.startswith('Is "Gate" 1234 o')
    assert (mistyped.kind, mistyped.reference, mistyped.level) == ("yes_no", "yes", "robustness")
    assert items(path, probes=True)[1].question == mistyped.question


def test_a_spreadsheet_is_read_and_its_clock_times_are_not_guessed(items, tmp_path):
    save(tmp_path / "a.png", RED)
    book = openpyxl.Workbook()
    header = ["ID", "Image", "Question", "Answer", "Time", "Bag"]
    for cells in (["March"], [], header, [7, "a.png", "Is it red?", True, 1.5, "monday"]):
        book.active.append(cells)
    book.save(tmp_path / "labels.xlsx")
    assert [(i.id, i.reference, i.time) for i in items(tmp_path / "labels.xlsx")] == [("7", "yes", 1.5)]
    book.active["E4"] = datetime.time(0, 4)
    book.save(tmp_path / "labels.xlsx")
    with pytest.raises(InputError, match=r"row 4: time is 00:04:00.*in seconds"):
        items(tmp_path / "labels.xlsx")


@pytest.mark.parametrize(
    ("stored", "style", "typed"),
    [(0.8, "0%", "80%"), (1, "0%", "100%"), (0.075, "0.00%", "7.5%"), (0.8, "0.0", "0.8"), (80, '0"%"', "80")],
)
def test_a_percentage_in_a_spreadsheet_is_read_as_it_was_typed(items, tmp_path, stored, style, typed):
    save(tmp_path / "a.png", RED)
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Labels")
    for cells in ([], [None, "image", "question", "answer"], [None, "a.png", "What is the charge?", stored]):
        sheet.append(cells)
    sheet["D3"].number_format = style
    book.save(tmp_path / "labels.xlsx")
    [clean] = items(save(tmp_path / "labels.csv", f"image,question,answer\na.png,What is the charge?,{typed}".encode()))
    assert [item.reference for item in items(tmp_path / "labels.xlsx")] == [clean.reference]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("word", ["5€", "3£", "20°C"])
def test_a_lone_symbol_is_read_as_it_was_saved(items, tmp_path, word, encoding):
    save(tmp_path / "a.png", RED)
    [item] = items(save(tmp_path / "labels.csv", f"image,question\na.png,Is it {word}?\n".encode(encoding)))
    assert item.question == f"Is it {word}?"


@pytest.mark.parametrize("name", ["labels.csv", "labels.tsv", "labels.xlsx"])
def test_a_cell_that_says_none_is_text(items, tmp_path, name):
    choices = ("None", "NaN", "N/A", "null")
    rows = [["index", "image", "question", *"ABCD", "answer"], ["1", "a.png", "Which?", *choices, "A"]]
    assert [(item.choices, item.reference) for item in items(save_table(tmp_path / name, rows))] == [(choices, "None")]


@pytest.mark.parametrize(
    ("name", "header", "row", "cause"),
    [
        ("labels.xlsx", ["answer"], ["What is it?", "#N/A"], "row 2: answer is #N/A"),
        ("labels.csv", ["answer"], ["What is it?", "#N/A"], "row 2: answer is #N/A"),
        ("labels.csv", ["answer", "notes"], ["Is it red, like a cherry?", "yes", ""], "row 2 has more cells"),
        ("labels.csv", ["Answer A", "Answer B", "answer"], ["Which?", "red", "blue", "B"], "'answer_b' is no choice"),
    ],
)
def test_a_row_that_would_be_misread_is_refused(items, tmp_path, name, header, row, cause):
    with pytest.raises(InputError, match=cause):
        items(save_table(tmp_path / name, [["image", "question", *header], ["a.png", *row]]))


@pytest.mark.parametrize(
    ("choice", "warning"),
    [("=C2", "Sheet!E2 is a formula with no stored result"), (datetime.date(2026, 1, 2), "c is read as 2026-01-02")],
)
def test_a_choice_that_a_spreadsheet_lost_or_converted_gets_one_warning(items, tmp_path, caplog, choice, warning):
    rows = [["image", "question", "A", "B", "C", "answer"], ["a.png", "How full?", "full", "empty", choice, "A"]]
    items(save_table(tmp_path / "labels.xlsx", [*rows, ["#N/A"]]))
    [message] = caplog.messages
    assert warning in message


def test_a_merged_cell_counts_for_each_of_its_rows(items, tmp_path):
    rows = [
        ["Question"], [],
        ["id", "image", "question", None, "answer", "group"], [],
        [1, "a.png", "Is it red?", None, "yes", "dock"], [2, "a.png"], [],
        [3, "a.png", "Is it blue?"],
    ]  # fmt: skip
    merged = ["A1:F2", "A3:A4", "C3:D4", "C5:D7", "E5:E7", "F5:F99", "A6:A7", "B6:B7", "H5:H6", "A200:A201"]
    found = items(save_table(tmp_path / "labels.xlsx", rows, merged))
    assert [(i.id, i.question, i.reference, i.group) for i in found] == [
        ("1", "Is it red?", "yes", "dock"),
        ("2", "Is it red?", "yes", "dock"),
        ("3", "Is it blue?", None, "dock"),
    ]


@pytest.mark.parametrize(
    ("answer", "warning"),
    [
        (None, "no answer in 2 of 3 rows, which no score or gate will count. The first is row 3."),
        (datetime.time(14, 30), "row 3: answer is read as 14:30:00. If it was typed otherwise"),
        (datetime.date(2026, 1, 2), "row 3: answer is read as 2026-01-02. If it was typed otherwise"),
    ],
)
def test_a_label_that_a_spreadsheet_lost_or_converted_gets_one_warning(items, tmp_path, caplog, answer, warning):
    rows = [["image", "question", "answer"], *(["a.png", "What is shown?", own] for own in ("red", answer, answer))]
    items(save_table(tmp_path / "labels.xlsx", rows))
    [message] = caplog.messages
    assert f"labels.xlsx: {warning}" in message
