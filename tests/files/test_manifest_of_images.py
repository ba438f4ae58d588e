"""A manifest vouches for all of the input's images, and tells of none by itself."""

import pytest
from files.samples import png, save_images

import larp
from larp.curation.plan import Plan
from larp.release.manifest import Ingredients, Manifest


@pytest.mark.parametrize("listed", [False, True], ids=["summed", "listed one by one"])
def test_a_changed_image_is_noticed_and_unchanged_ones_are_not(listed, tmp_path):
    photos = save_images(tmp_path / "photos", [f"{row % 2}/{row}.png" for row in range(40)])
    config = larp.CurateConfig.read(data=photos, out=tmp_path / "release", prefilters="loss")
    plan = Plan.resolve(config)
    made_of, hashes = dict(Ingredients.of(plan)), sorted(plan.source.files.values())
    assert not set(hashes) & set(made_of["sources"])
    made_of |= {"sources": hashes} if listed else {}
    manifest = Manifest(**made_of, release_id="0" * 32, version=1, files={}, seed=0, versions={})
    config.out.mkdir()
    manifest.write(config.out)

    assert Ingredients.of(plan).are_those_of(larp.verify(config.out, photos))
    (photos / "0/0.png").write_bytes(png(99))
    assert not Ingredients.of(Plan.resolve(config)).are_those_of(manifest)
    with pytest.raises(larp.LarpError, match="images are not those"):
        larp.verify(config.out, photos)
