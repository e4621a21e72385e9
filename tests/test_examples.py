import numpy as np
from PIL import Image
from processes import TESTS, python

EXAMPLES = TESTS.parent / "examples"


def test_spot_in_64_poses(data, tmp_path):
    spot = data / "meshes/spot/spot_triangulated.obj"
    finished = python(EXAMPLES / "poses.py", spot, tmp_path / "poses.png")
    assert finished.returncode == 0, finished.stderr
    tiles = np.array(Image.open(tmp_path / "poses.png")).reshape(8, 128, 8, 128, 3).swapaxes(1, 2)
    covered = tiles.any(-1)
    assert covered.mean((2, 3)).min() > 0.1
    assert len(np.unique(covered.reshape(64, -1), axis=0)) == 64
    assert np.mean(tiles[covered][:, 2] > 127) > 0.98  # Normals face the camera.
