import subprocess
import sys

import studio
from studio.data.aligning import Preprocessing
from studio.data.preparing import prepare

WITHOUT = "import sys; sys.modules.update(dict.fromkeys({}))\n"


def run_without(modules, code, *arguments):
    command = [sys.executable, "-c", WITHOUT.format(modules) + code, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_help_waits_for_no_heavy_library():
    heavy = ["numpy", "torch", "gradio", "pandas", "cv2"]
    assert "launch" in run_without(heavy, "from studio.cli import main; main()", "--help")


def test_a_swap_needs_no_torch(album):
    code = "import studio; print(studio.swap_geometry(*sys.argv[1:]))"
    assert "448 x 448" in run_without(["torch"], code, album / "anna/1.jpg", album / "ben/1.jpg")


def test_the_swap_page_draws_its_first_picture_without_torch():
    code = """from studio_apps.binding import Binding
from studio_apps.config import configure
for models in ([], ["dag-faces"]):
    print(Binding(*configure("swap", models, None, None, print).pages).first["panels"]["results"])"""
    assert run_without(["torch", "matplotlib", "scipy"], code).count("<img") == 4


def test_the_app_is_built_without_torch():
    code = """import gradio
from studio_apps.config import configure
from studio_apps.shell import Shell
with gradio.Blocks() as blocks:
    print(*Shell(configure("map", [], None, None, print), blocks).pages)"""
    assert "swap codes neighbours map" in run_without(["torch"], code)


def test_gradio_is_imported_without_reading_its_type_stubs():
    code = """from studio_apps.type_stubs import import_gradio
opened = []
sys.addaudithook(lambda event, details: event == "open" and opened.append(str(details[0])))
{}
import gradio
print(any(name.endswith(".pyi") for name in opened), callable(gradio.Button.click))"""
    assert run_without([], code.format("")).split() == ["True", "True"]
    assert run_without([], code.format("import_gradio()")).split() == ["False", "True"]


def test_prepared_data_trains_and_scores_on_a_bare_gpu_host(tmp_path):
    prepare(studio.open_collection(), Preprocessing("face", 64), tmp_path / "set")
    code = """import studio
model = studio.train("dag", sys.argv[1], sys.argv[2], preset="smoke", steps=2)
print(studio.evaluate(model, sys.argv[1]))
studio.train("flf", sys.argv[1], sys.argv[2] + "-flf", preset="smoke", attributes="expression", steps=2)"""
    lacking = ["dlib", "gradio", "umap", "pillow_heif", "pooch", "platformdirs"]
    assert "swap follows geometry" in run_without(lacking, code, tmp_path / "set", tmp_path / "run")
