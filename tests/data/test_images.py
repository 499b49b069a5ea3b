import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.data.attachments import Attachments
from fifa_dash.data.loading import load_dataset
from tests import pictures, tables

TABLE, IMAGES = pictures.marked(200)
COLOUR = np.stack([IMAGES, IMAGES // 2, 255 - IMAGES], axis=3)


def pixels_of(table, images=None):
    return load_dataset(table, attachments=Attachments(images=images)).frame.images.pixels


def as_files(folder, images):
    (folder / "img").mkdir(parents=True)
    for number, image in enumerate(images):
        Image.fromarray(image).save(folder / "img" / f"{number}.png")
    table = TABLE.assign(file=[f"img/{number}.png" for number in range(len(images))])
    table.to_csv(folder / "run.csv", index=False)
    return table


@pytest.mark.parametrize("images", [IMAGES, COLOUR], ids=["grey", "colour"])
def test_every_way_of_giving_images_gives_the_same_pixels(images, tmp_path):
    expected, flat = images.reshape(200, 14, 14, -1), images.reshape(200, -1)
    columns = TABLE.join(pd.DataFrame(flat).add_prefix("pixel"))
    named = as_files(tmp_path, images)
    np.save(tmp_path / "images.npy", images)
    paths = [tmp_path / name for name in named["file"]]
    ways = [
        *((TABLE, each) for each in (images, list(images), flat, np.moveaxis(expected, 3, 1))),
        (TABLE, tmp_path / "images.npy"),
        (TABLE, paths),
        (named.assign(file=list(map(str, paths))), "file"),
        (tmp_path / "run.csv", None),
        (columns, None),
        (columns[sorted(columns)], None),
        (TABLE, np.moveaxis(expected, 3, 1).reshape(200, -1)),
        (named, tmp_path),
        (
            columns.rename(columns=lambda name: name.replace("pixel", "v")),
            [f"v{n}" for n in range(flat.shape[1])],
        ),
    ]
    for table, given in ways:
        np.testing.assert_array_equal(pixels_of(table, given), expected)


def test_images_alone_are_input_enough_and_new_ones_are_recognised():
    table, images = pictures.marked()
    analysis = fifa.analyze(table, images=images)
    assert (
        tables.overlap(analysis.groups[0].rows, (table["truth"] != table["prediction"]).to_numpy())
        > 0.9
    )
    new, others = pictures.marked(seed=1)
    corrected = analysis.correction().predict(new[["prediction"]], images=others)
    assert (
        (corrected == new["truth"]).mean() > 0.98 > 0.9 > (new["prediction"] == new["truth"]).mean()
    )
    with pytest.raises(InputError, match="Give images="):
        analysis.groups[0].contains(new)


def test_mean_images_skip_the_rows_that_are_not_analysed():
    table = TABLE.assign(truth=TABLE["truth"].mask(TABLE.index < 50))
    chosen, kept = pictures.is_smudged(IMAGES), TABLE.index >= 50
    here, rest = fifa.analyze(table, images=COLOUR).select(chosen).mean_images()
    np.testing.assert_allclose(here, COLOUR[chosen & kept].mean(axis=0))
    np.testing.assert_allclose(rest, COLOUR[~chosen & kept].mean(axis=0))


def test_files_of_other_sizes_and_depths_are_brought_to_one(tmp_path):
    as_files(tmp_path, IMAGES)
    Image.fromarray(np.full((28, 21), 7, np.uint8)).save(tmp_path / "img" / "0.png")
    Image.fromarray(IMAGES[1].astype(np.uint16) * 257).save(tmp_path / "img" / "1.png")
    pixels = pixels_of(tmp_path / "run.csv")[..., 0]
    assert (pixels[0] == 7).all() and (pixels[1:] == IMAGES[1:]).all()


def test_a_guessed_column_reads_nothing_outside_the_table_s_folder(tmp_path):
    table = as_files(tmp_path, IMAGES)
    (tmp_path / "inner").mkdir()
    outside = table.assign(file="../" + table["file"], light=IMAGES.mean(axis=(1, 2)))
    outside.to_csv(file := tmp_path / "inner" / "run.csv", index=False)
    dataset = load_dataset(file)
    assert dataset.frame.images is None and "outside the table's folder" in " ".join(dataset.notes)
    assert len(pixels_of(file, "file")) == 200


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (IMAGES[:5], "one row for each"),
        (np.zeros((200, 5, 5, 5)), "1, 3 or 4 channels"),
        (np.zeros((200, 10)), "pixels of a square"),
        ([np.zeros((n + 1, 3)) for n in range(200)], "all rows of one shape"),
        ("photo", "no column 'photo'"),
        (["absent.png"] * 200, "no image 'absent.png'"),
    ],
)
def test_images_that_cannot_be_used_are_refused_with_the_cause(images, message):
    with pytest.raises(InputError, match=message):
        fifa.analyze(TABLE, images=images)


@pytest.mark.parametrize(
    "images", [IMAGES.astype(np.uint16) * 16, IMAGES / np.float32(255)], ids=["12 bits", "floats"]
)
def test_deep_files_keep_their_values(images, tmp_path):
    paths = [tmp_path / f"{number}.tiff" for number in range(200)]
    for path, image in zip(paths, images, strict=True):
        Image.fromarray(image).save(path)
    np.testing.assert_array_equal(pixels_of(TABLE, paths)[..., 0], images)


def test_a_drawing_on_a_transparent_ground_shows(tmp_path):
    as_files(tmp_path, np.stack([0 * IMAGES] * 3 + [IMAGES], axis=3))
    np.testing.assert_array_equal(pixels_of(tmp_path / "run.csv")[..., 0], 255 - IMAGES)


def test_with_a_model_the_missing_file_is_named(tmp_path):
    as_files(tmp_path, IMAGES)
    (tmp_path / "img" / "7.png").unlink()
    with pytest.raises(InputError, match=r"no image 'img/7\.png'"):
        fifa.analyze(tmp_path / "run.csv", model=pictures.layers)
