import sluiceway
from sluiceway.demo.images import make_images
from sluiceway.processes.models import Action
from sluiceway.states import ProcessState
from tests.harness import wait_until


def test_two_thousand_images_are_converted_and_a_second_customer_does_not_wait(start_engine, tmp_path):
    studio, walk_in = tmp_path / "Stúdio photos", tmp_path / "walk-in"
    unreadable = {3, 500, 1001, 1002, 1999}
    names = make_images(studio, 2000, unreadable)
    make_images(walk_in, 1)
    start_engine("images")

    large = sluiceway.start("image-conversion", {"customer": "studio", "folder": str(studio)})
    wait_until(lambda: len(list(studio.glob("grey/*"))) > 100, what="the first conversions")
    small = sluiceway.start("image-conversion", {"customer": "walk-in", "folder": str(walk_in)})
    assert [each.state for each in sluiceway.wait([large, small], 100)] == [ProcessState.SUCCEEDED] * 2

    result = sluiceway.outputs(large)["result"]
    assert set(result["failed"]) == {names[number] for number in unreadable}
    assert all(error.endswith("not a whole PPM image") for error in result["failed"].values())
    grey = {path.stem: path for path in studio.glob("grey/*.pgm")}
    assert len(result["converted"]) == 1995
    assert {f"{stem}.ppm" for stem in grey} == set(result["converted"])
    # The second pixel of the first image is (16, 0, 0).
    assert grey["Café am Fluß 0000"].read_text().split()[:6] == ["P2", "16", "16", "255", "0", "4"]

    single = Action.objects.get(process=small, transition="convert")
    others = Action.objects.filter(process=large, transition="convert")
    assert others.filter(started_at__range=(single.executable_at, single.started_at)).count() <= 1
    (its_file,) = walk_in.glob("grey/*.pgm")
    assert sum(path.stat().st_mtime > its_file.stat().st_mtime for path in grey.values()) > 100
