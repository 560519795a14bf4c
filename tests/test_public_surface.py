"""Everything pinned here is released. Add to it freely; never remove or rename."""

import inspect
from dataclasses import fields

import pytest
import typer

import studio
from studio.cli import app
from studio.training.dag_settings import DagSettings
from studio.training.flf_settings import FlfSettings

CALLS = {
    "load_face": "source face=0 * landmarks=None",
    "load_faces": "source",
    "swap_geometry": "appearance geometry amount=1.0 regions=None",
    "shape_distance": "face other",
    "open_collection": "source=None",
    "load_model": "source='dag-faces' device=None",
    "train": "method data out * preset=None settings=None steps=None seed=None resume=False init=None "
    "target=None attributes=None align=None device=None progress=callback notify=callback",
    "evaluate": "models data * pairs=None measures=None split=None target=None attributes=None flip=False "
    "ensemble=False distractors=None epochs=40 device=None progress=callback notify=callback",
}
MEMBERS = {
    "Face": "image landmarks name landmark_model save",
    "Collection": "name table image select",
    "Model": "name codes encode attributes decode",
}
COMMANDS = {
    "launch": "page --model --data --port --no-browser --device",
    "swap": "appearance geometry -o --out --amount --regions --appearance-face --geometry-face "
    "--appearance-landmarks --geometry-landmarks",
    "prepare": "data -o --out --size --align --workers",
    "train": "method --data -o --out --preset --set --steps --seed --resume --init --target --attributes "
    "--align --device",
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
    "mixed_precision validate_every seed"
)
FLF_PRESET_KEYS = (
    "target attributes spared align size crop grey hold_out split_seed balance trunk widths units hidden "
    "dropout local_contrast shared_trunk d_size l_size l_widths decoder_widths adversary_hidden head "
    "scale margin alpha ramp beta l_reconstruction_weight y_from_l_weight control confusion "
    "adversary_steps s_from_l_weight edit_weight swap_weight erasure_share mirror jitter colour_jitter "
    "erase blend batch_size steps learning_rate weight_decay schedule mixed_precision validate_every seed "
)


def test_the_public_names():
    assert set(studio.__all__) == {*CALLS, *MEMBERS, "StudioError"}


@pytest.mark.parametrize("name", CALLS)
def test_each_functions_arguments_and_defaults(name):
    words = []
    for argument in inspect.signature(getattr(studio, name)).parameters.values():
        if argument.kind is argument.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        default = "callback" if callable(argument.default) else repr(argument.default)
        words.append(argument.name if argument.default is argument.empty else f"{argument.name}={default}")
    assert " ".join(words) == CALLS[name]


@pytest.mark.parametrize("name", MEMBERS)
def test_each_classs_members(name):
    kind = getattr(studio, name)
    members = {*dir(kind), *(field.name for field in fields(kind))}
    assert {member for member in members if not member.startswith("_")} == set(MEMBERS[name].split())


def test_the_commands_and_their_flags():
    commands = typer.main.get_command(app).commands
    found = {name: " ".join(o for p in command.params for o in p.opts) for name, command in commands.items()}
    assert found == COMMANDS
    assert list(commands["models"].commands) == ["get"]


def test_the_preset_keys():
    assert [field.name for field in fields(DagSettings)] == PRESET_KEYS.split()
    assert [field.name for field in fields(FlfSettings)] == FLF_PRESET_KEYS.split()
