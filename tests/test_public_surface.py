"""Everything pinned here is released. Add to it freely; never remove or rename."""

import inspect
from dataclasses import fields
from operator import attrgetter

import anywidget
import pytest
import typer

import studio
from studio.cli import app
from studio.methods.dag.settings import DagSettings
from studio.methods.flf.settings import FlfSettings

WIDGET = "model=None collection=None * device=None traits"
CALLS = {
    "Explorer": "model='dag-faces' collection=None * device=None progress=callback",
    "Explorer.neighbours": "self probe code=None k=6 * other_people=False",
    "Explorer.neighbors": "self probe code=None k=6 * other_people=False",
    "Explorer.project": "self code=None method='umap' * seed=0 n_neighbors=15 min_dist=0.1 perplexity=30.0",
    "Explorer.place": "self photos projection",
    "Explorer.measures": "self",
    "figures.names": "",
    "figures.draw": "name models=None data=None * width=None seed=None device=None progress=callback "
    "notify=callback options",
    "figures.table": "name models=None data=None * device=None progress=callback notify=callback options",
    "figures.save": "made path dpi=None",
    "figures.save_all": "folder models=None data=None * width=None seed=None dpi=None device=None "
    "progress=callback notify=callback",
    "widgets.Swap.__init__": f"self {WIDGET}",
    "widgets.Codes.__init__": f"self {WIDGET}",
    "widgets.Neighbours.__init__": f"self {WIDGET}",
    "widgets.Map.__init__": f"self {WIDGET}",
    "widgets.open_view": "path model=None collection=None * device=None",
    "load_face": "source face=0 * landmarks=None fast=False",
    "widgets.watch": "run",
    "load_faces": "source",
    "swap_geometry": "appearance geometry amount=1.0 regions=None * keep=()",
    "morph": "a b geometry=0.5 appearance=0.5 * regions=None keep=()",
    "average_faces": "faces * progress=callback",
    "transform_face": "face start end geometry=1.0 appearance=1.0",
    "shape_distance": "face other",
    "open_collection": "source=None",
    "load_model": "source='dag-faces' device=None",
    "train": "method data out * preset=None settings=None steps=None seed=None resume=False init=None "
    "target=None attributes=None align=None device=None progress=callback notify=callback log=None",
    "evaluate": "models data * pairs=None measures=None split=None target=None attributes=None flip=False "
    "ensemble=False distractors=None epochs=40 device=None progress=callback notify=callback",
}
MEMBERS = {
    "Face": "image landmarks name landmark_model save doubtful turned_by warnings with_landmarks",
    "Collection": "name table image select",
    "Model": "name codes encode attributes decode edit",
    "figures.Table": "data caption latex markdown",
}
# These are the engine's way in, and may change.
INTERNAL = {"Collection": ["origin"], "Model": ["encoder"], "Explorer": ["encoded"]}
WIDGETS = {
    "Swap": "appearance geometry amount regions overlays keep appearance_amount result",
    "Codes": "images d_from s_from l_from attributes blended towards amount zeroed with_photo "
    "showing result edited reset_attributes",
    "Neighbours": "model_name probe second blended blend k other_people references label among result "
    "copies_across_splits",
    "Map": "model_names codes method seed n_neighbors min_dist perplexity colour thumbnails selection "
    "selected_ids photos probe named_selections",
}
FIGURES = {
    "pairs": "images count",
    "sweep": "code split pairs flip target",
    "neighbours": "images count k codes other_people",
    "roc": "log split pairs flip target",
    "verification": "split pairs flip target",
    "per-code": "split pairs flip target",
    "attributes": "split tuned epochs",
    "swap-grid": "images count on_photo",
    "controls": "split by",
    "tsne": "code sample perplexity split target attributes",
    "probes": "split target attributes",
    "swap-matrix": "images count amount keep",
    "continuum": "images count changes steps low high keep",
    "attribute-strips": "images count attributes steps low high on_photo across",
    "interpolation": "images count codes steps",
    "traversals": "images count codes dimensions steps along",
    "map": "codes colour thumbnails method n_neighbors min_dist perplexity",
    "leaks": "probe protocol split target attributes",
    "sensitivity": "split target",
    "sensitivity-table": "split target",
    "factors": "code count split attributes",
    "factor-scores": "split attributes",
    "curves": "metrics",
}
COMMANDS = {
    "neighbours": "photo --model --data --code -k --second --other-people --json --device",
    "neighbors": "photo --model --data --code -k --second --other-people --json --device",
    "figure": "name -o --out --model --data --set --width --dpi --seed --device",
    "sweep": "method --data -o --out --preset --set --steps --seed --resume --init --target --attributes "
    "--align --device",
    "launch": "page --model --data --port --no-browser --device",
    "swap": "appearance geometry -o --out --amount --regions --keep --appearance-face --geometry-face "
    "--appearance-landmarks --geometry-landmarks",
    "morph": "a -o --out b --steps --geometry --appearance --regions --keep --tem --format --overwrite",
    "average": "data -o --out --by --tem --format --overwrite",
    "prepare": "data -o --out --size --align --workers",
    "train": "method --data -o --out --preset --set --steps --seed --resume --init --target --attributes "
    "--align --device --log",
    "edit": "photo -o --out --set --d-from --s-from --model --format --overwrite --device",
    "preset": "name",
    "evaluate": "models --data --pairs --measures --split --target --attributes --flip --ensemble "
    "--distractors --epochs --json --device",
    "encode": "model data -o --out --device",
    "doctor": "",
    "models": "",
}
PRESET_KEYS = (
    "size crop max_people split_seed widths units batch_norm geometry_share code_size identity_size dropout "
    "head scale margin appearance_weight geometry_weight alpha shape_weight baseline batch_size warped_share "
    "candidates mirror jitter colour_jitter erase steps optimiser learning_rate weight_decay schedule "
    "mixed_precision validate_every seed full_epochs align own_shape pretrained teacher teacher_weight"
)
FLF_PRESET_KEYS = (
    "target attributes spared align size crop grey hold_out split_seed balance trunk widths units hidden "
    "dropout local_contrast shared_trunk d_size l_size l_widths decoder_widths adversary_hidden head "
    "scale margin alpha ramp beta l_reconstruction_weight y_from_l_weight control confusion "
    "adversary_steps s_from_l_weight edit_weight swap_weight erasure_share mirror jitter colour_jitter "
    "erase blend batch_size steps learning_rate weight_decay schedule mixed_precision validate_every seed "
    "grey_loss_once portrait linear_size confounders other_photo_share face_weight perceptual_weight "
    "critic_weight sharpening_share patch_directions soft_dye d_from_edges joint_effect lasting_d "
    "learnt_spread"
)


def test_the_public_names():
    inner = {f"{part}.{name}" for part in ("figures", "widgets") for name in getattr(studio, part).__all__}
    pinned = {
        name.removesuffix(".__init__") for name in (*CALLS, *MEMBERS) if not name.startswith("Explorer.")
    }
    assert {*studio.__all__, *inner} == {*pinned, "StudioError"}


def test_the_explorers_members():
    members = {name for name in dir(studio.Explorer()) if not name.startswith("_")}
    methods = {name.removeprefix("Explorer.") for name in CALLS if name.startswith("Explorer.")}
    assert members == {"collection", "codes", "skipped", *methods, *INTERNAL["Explorer"]}


@pytest.mark.parametrize("name", WIDGETS)
def test_each_widgets_members(name):
    added = set(dir(getattr(studio.widgets, name))) - set(dir(anywidget.AnyWidget))
    assert {member for member in added if not member.startswith("_")} == {
        *WIDGETS[name].split(),
        "figure",
        "save",
    }


def test_the_figures_and_their_options():
    assert {name: " ".join(each) for name, each in studio.figures.names()["options"].items()} == FIGURES


@pytest.mark.parametrize("name", CALLS)
def test_each_functions_arguments_and_defaults(name):
    words = []
    for argument in inspect.signature(attrgetter(name)(studio)).parameters.values():
        if argument.kind is argument.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        default = "callback" if callable(argument.default) else repr(argument.default)
        words.append(argument.name if argument.default is argument.empty else f"{argument.name}={default}")
    assert " ".join(words) == CALLS[name]


@pytest.mark.parametrize("name", MEMBERS)
def test_each_classs_members(name):
    kind = attrgetter(name)(studio)
    members = {*dir(kind), *(field.name for field in fields(kind))}
    assert {member for member in members if not member.startswith("_")} == {
        *MEMBERS[name].split(),
        *INTERNAL.get(name, []),
    }


def test_the_commands_and_their_flags():
    commands = typer.main.get_command(app).commands
    found = {name: " ".join(o for p in command.params for o in p.opts) for name, command in commands.items()}
    assert found == COMMANDS
    assert list(commands["models"].commands) == ["get"]


def test_the_preset_keys():
    assert {field.name for field in fields(DagSettings)} == set(PRESET_KEYS.split())
    assert {field.name for field in fields(FlfSettings)} == set(FLF_PRESET_KEYS.split())
