import io
import zipfile

import numpy as np
import onnx
import pandas as pd
import pytest
from PIL import Image

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.dashboard.files.draft import SetupDraft
from fifa_dash.dashboard.files.uploads import Upload, read_attachments
from fifa_dash.data.networks.models import as_network
from tests import pictures

TABLE, IMAGES = pictures.marked(40)


def sent(name, write):
    write(content := io.BytesIO())
    return Upload.receive(name, io.BytesIO(content.getvalue()))


def zipped(names):
    def write(stream):
        with zipfile.ZipFile(stream, "w") as archive:
            for name, image in zip(names, IMAGES, strict=False):
                with archive.open(name, "w") as entry:
                    Image.fromarray(image).save(entry, "PNG")

    return sent("images.zip", write)


def drafted(table, *attachments, known=()):
    draft = SetupDraft()
    for upload in (sent("run.csv", lambda stream: table.to_csv(stream, index=False)), *attachments):
        draft.add(upload)
    draft.read_uploads(list(known))
    return draft


def test_images_are_found_in_a_zip_by_their_folders():
    names = [f"{'ab'[n % 2]}/{n // 2}.png" for n in range(40)]
    table = TABLE.assign(file=["C:\\data\\" + name.replace("/", "\\") for name in names])
    draft = drafted(table, zipped([f"export/{name}" for name in names]))
    np.testing.assert_array_equal(draft.frame.images.pixels[..., 0], IMAGES)
    assert list(draft.preview.roles) == ["truth", "prediction"] and not draft.preview.problem


def test_one_file_never_stands_for_two_images():
    find = read_attachments([zipped(["1.png"])]).find
    find("cats/1.png")
    with pytest.raises(InputError, match="Several images"):
        find("dogs/1.png")


def test_an_uploaded_table_reaches_no_image_on_the_server(tmp_path):
    Image.fromarray(IMAGES[0]).save(secret := tmp_path / "secret.png")
    draft = drafted(TABLE.assign(file=str(secret), light=IMAGES.mean(axis=(1, 2))))
    assert draft.frame.images is None and "not among the files" in " ".join(draft.preview.notes)


def test_arrays_get_their_roles_from_names_and_shapes():
    arrays = {"x": IMAGES, "dense": np.eye(40), "gradcam": IMAGES / 255, "y": np.arange(40)}
    frame = drafted(TABLE, sent("all.npz", lambda stream: np.savez(stream, **arrays))).frame
    assert (frame.images.shape, frame.embeddings.values.shape) == ((14, 14, 1), (40, 40))
    assert list(frame.maps) == ["gradcam"]


def test_a_workbook_to_correct_must_have_one_sheet_that_fits():
    def workbook(**sheets):
        def write(stream):
            with pd.ExcelWriter(stream) as book:
                for name, table in sheets.items():
                    table.to_excel(book, sheet_name=name, index=False)

        return sent("week.xlsx", write)

    assert (
        len(workbook(Cover=TABLE[["truth"]], New=TABLE[:5]).only_sheet_with("prediction").table)
        == 5
    )
    with pytest.raises(InputError, match="'Old' and 'New'"):
        workbook(Old=TABLE, New=TABLE[:5]).only_sheet_with("prediction")


def test_next_week_s_images_go_through_last_week_s_model():
    earlier = fifa.analyze(TABLE, images=IMAGES, model=pictures.onnx_model())
    draft = drafted(TABLE, sent("x.npy", lambda stream: np.save(stream, IMAGES)), known=[earlier])
    assert draft.earlier is earlier and draft.frame.embeddings.is_inherited
    assert draft.frame.embeddings.values.shape == (40, 3) and "lacks" not in str(
        draft.preview.notes
    )
    draft.inherit(False)
    assert draft.frame.network is None and draft.frame.embeddings.projection.origin == "pixels"


def test_a_model_may_come_with_its_weights_in_a_second_file(tmp_path):
    apart = {"save_as_external_data": True, "location": "m.onnx.data", "size_threshold": 0}
    onnx.save(pictures.onnx_graph(), tmp_path / "m.onnx", **apart)
    np.save(tmp_path / "x.npy", IMAGES)
    uploads = [
        Upload.receive(file.name, io.BytesIO(file.read_bytes())) for file in tmp_path.iterdir()
    ]
    assert drafted(TABLE, *uploads).frame.embeddings.values.shape == (40, 3)
    assert "as ONNX" in str(drafted(TABLE, sent("model.pt", lambda stream: None)).preview.problem)


@pytest.mark.parametrize("location", ["../secret.bin", "absolute"])
def test_an_uploaded_model_reaches_no_file_outside_its_upload(location):
    model = pictures.onnx_graph()
    weights, beside = model.graph.initializer[0], Upload.receive("x", io.BytesIO()).folder
    (secret := beside.path.parent / "secret.bin").write_bytes(weights.raw_data)
    onnx.external_data_helper.set_external_data(weights, location.replace("absolute", str(secret)))
    weights.ClearField("raw_data")
    sent = read_attachments(
        [upload := Upload.receive("model.onnx", io.BytesIO(model.SerializeToString()))]
    )
    with pytest.raises(InputError, match="cannot be read as an ONNX model"):
        as_network(sent.model)
    assert upload.path.parents[1] == secret.parent


def test_nothing_that_is_uploaded_is_unpickled():
    np.save(content := io.BytesIO(), np.array([{}]), allow_pickle=True)
    for name, message in {
        "model.joblib": "Export the model as ONNX",
        "x.npy": "no arrays of numbers",
    }.items():
        with pytest.raises(InputError, match=message):
            read_attachments([Upload.receive(name, io.BytesIO(content.getvalue()))])
