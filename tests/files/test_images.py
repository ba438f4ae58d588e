import numpy as np
import pandas as pd
import pytest
from files.samples import class_of_each, noted, png, read, save, save_hub_parquet, save_images
from PIL import ExifTags, Image

from larp.data.files import limits
from larp.errors import LarpError

PETS = ["cat/1.png", "cat/2.PNG", "dog/1.png", "dog/old/2.png"]


def decoded(tmp_path, image, name, **saving):
    """The pixels of one image, read among others of the same upright size."""
    save_images(tmp_path, PETS, size=(16, 8))
    image.save(tmp_path / "cat" / f"0.{name}", **saving)
    return read(tmp_path).dataset.images[0].astype(int)


def test_folders_are_classes(tmp_path):
    source = read(save_images(tmp_path, PETS))
    assert source.rows["id"].tolist() == PETS
    assert class_of_each(source.dataset) == ["cat", "cat", "dog", "dog"]
    np.testing.assert_array_equal(source.dataset.images[2], Image.open(tmp_path / PETS[2]))
    assert source.dataset.is_test is None
    assert list(source.files) == [tmp_path / name for name in PETS]


def test_a_class_missing_from_one_split_shifts_no_other(tmp_path):
    names = ["test/c/1.png", "train/a/1.png", "train/b/1.png", "train/c/1.png", "val/b/1.png"]
    dataset = read(save_images(tmp_path, names)).dataset
    assert class_of_each(dataset) == ["c", "a", "b", "c", "b"]
    assert dataset.is_test.tolist() == [True, False, False, False, False]


def test_validation_is_the_test_split_if_there_is_no_other(tmp_path):
    source = read(save_images(tmp_path, ["Train/a/1.png", "Train/b/1.png", "Val/b/1.png"]))
    assert source.rows["is_test"].tolist() == [False, False, True]


def test_train_can_be_a_class(tmp_path):
    assert read(save_images(tmp_path, ["bus/1.png", "train/1.png"])).dataset.classes[1] == "train"


def test_hidden_entries_and_other_files_are_skipped_and_counted(tmp_path):
    save_images(tmp_path, [*PETS, ".ipynb_checkpoints/1.png", "cat/._1.png", "cat/.DS_Store"])
    save(tmp_path / "dog" / "notes.txt", "good dogs")
    (tmp_path / "dog" / "loop").symlink_to(tmp_path)
    source = read(tmp_path)
    assert source.rows["id"].tolist() == PETS
    assert noted(source, "Skipped 5 entries")


def test_bad_and_unlabelled_images_are_set_aside(tmp_path):
    save_images(tmp_path, [*PETS, "loose.png"])
    (tmp_path / PETS[1]).write_bytes(png(0)[:100])
    (tmp_path / PETS[3]).write_bytes(b"")
    source = read(tmp_path)
    bad = "unreadable image"
    assert source.rows["set_aside"].tolist() == ["", bad, "", bad, "no label"]
    assert source.dataset.ids.tolist() == [0, 2]
    assert noted(source, "2 rows", PETS[1], PETS[3])


def test_deep_grey_is_rescaled_not_clipped(tmp_path):
    levels = np.arange(128).reshape(8, 16) * 2
    image = Image.fromarray((levels * 257).astype(np.uint16))
    np.testing.assert_array_equal(decoded(tmp_path, image, "png")[..., 1], levels)


def test_floating_point_images_fill_the_range(tmp_path):
    image = Image.fromarray(np.linspace(0, 1, 128, dtype=np.float32).reshape(8, 16))
    assert decoded(tmp_path, image, "tif")[[0, -1], [0, -1], 0].tolist() == [0, 255]


@pytest.mark.parametrize(
    ("mode", "colour", "name", "expected"),
    [
        ("CMYK", (0, 255, 255, 0), "jpg", (255, 0, 0)),
        ("RGBA", (0, 0, 0, 0), "png", (255, 255, 255)),
        ("LA", (9, 255), "png", (9, 9, 9)),
        ("P", (0, 0, 255), "gif", (0, 0, 255)),
        ("1", 1, "bmp", (255, 255, 255)),
    ],
)
def test_every_mode_becomes_its_true_colour(mode, colour, name, expected, tmp_path):
    pixels = decoded(tmp_path, Image.new(mode, (40, 30), colour), name)
    assert np.abs(pixels - expected).max() <= 2


def test_a_photo_is_turned_upright(tmp_path):
    upright = Image.linear_gradient("L").resize((16, 8))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    pixels = decoded(tmp_path, upright.rotate(90, expand=True), "jpg", exif=exif, quality=100)
    assert np.abs(pixels[..., 0] - np.asarray(upright)).max() <= 2


def test_grey_images_get_one_channel(tmp_path):
    for shade, name in enumerate(["a", "b"]):
        (tmp_path / name).mkdir()
        Image.new("L", (5, 5), shade).save(tmp_path / name / "1.png")
    assert read(tmp_path).dataset.images.shape == (2, 5, 5, 1)


def test_the_size_follows_the_data_within_bounds(tmp_path, monkeypatch):
    save_images(tmp_path, PETS, size=(200, 100))
    save_images(tmp_path, ["cat/odd.png"], size=(3, 300))
    assert read(tmp_path).dataset.images.shape == (5, 32, 64, 3)
    assert read(tmp_path, image_size=100).dataset.images.shape == (5, 50, 100, 3)
    monkeypatch.setattr(limits, "MOST_IMAGE_BYTES", 5 * 10 * 20 * 3)
    assert read(tmp_path).dataset.images.shape == (5, 10, 20, 3)
    with pytest.raises(LarpError, match="--image-size of at most 20"):
        read(tmp_path, image_size=100)


def test_a_huge_image_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_PIXELS", 100)
    save_images(save_images(tmp_path, PETS), ["dog/huge.png"], size=(11, 10))
    with pytest.raises(LarpError, match=r"dog/huge.png: the image has more than 100 pixels"):
        read(tmp_path)


def test_a_folder_without_images_is_refused(tmp_path):
    with pytest.raises(LarpError, match=r"no images under .*'train.csv'"):
        read(save(tmp_path / "train.csv", "x,label\n").parent)


def test_a_table_of_paths_reads_like_the_folder(tmp_path):
    folder = read(save_images(tmp_path / "pets", PETS[:3])).dataset
    text = f"file,label\ncat\\1.png,cat\n{PETS[1]},cat\n{PETS[2]},dog\ngone.png,dog\n,dog\n"
    path = save(tmp_path / "labels.csv", text)
    with pytest.raises(LarpError, match=r"'file' .* none is there.*--image-folder"):
        read(path)
    for options in ({}, {"id": "file"}):
        source = read(path, image_folder=tmp_path / "pets", **options)
        np.testing.assert_array_equal(source.dataset.images, folder.images)
        assert source.rows["set_aside"].tolist()[3:] == ["missing image"] * 2


def test_file_names_can_be_the_ids_of_a_plain_table(tmp_path):
    path = save(tmp_path / "a.csv", "file,x,label\n1.jpg,1,a\n2.jpg,2,b\n")
    assert read(path, id="file").dataset.modality == "table"


def test_a_hub_file_gives_images_and_class_names(tmp_path):
    images = [png(0), png(1), b"broken", None, png(2)]
    source = read(save_hub_parquet(tmp_path / "a.parquet", images, [1, 0, 0, 0, -1], ["z", "a"]))
    assert class_of_each(source.dataset) == ["a", "z"]
    assert source.rows["set_aside"].tolist() == ["", "", *["unreadable image"] * 2, "no label"]
    assert source.rows["id"].tolist() == ["0", "1", "2", "3", "4"]
    assert source.column_kinds == {"image": "image", "label": "text"}


def test_other_splits_may_come_in_another_format_and_size(tmp_path):
    data = save_images(tmp_path / "data", PETS)
    test = save_hub_parquet(tmp_path / "test.parquet", [png(0)], [0], ["dog"])
    trusted = save_images(tmp_path / "trusted", ["Dog/1.png"], size=(30, 20))
    source = read(data, test=test, trusted=trusted)
    assert source.trusted.images.shape == (1, 8, 8, 3)
    assert class_of_each(source.trusted) == ["dog"]
    assert noted(source, "copies with different labels", PETS[0])
    assert noted(source, "both the training and the test split")


def test_a_dataframe_may_embed_images(tmp_path):
    path = save_hub_parquet(tmp_path / "a.parquet", [png(0), png(1)], [0, 1], ["a", "b"])
    np.testing.assert_array_equal(
        read(pd.read_parquet(path)).dataset.images, read(path).dataset.images
    )
