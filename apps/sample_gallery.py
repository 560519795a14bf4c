"""The grid of images that a page offers."""

import gradio as gr

from studio.explore.samples import Samples


def sample_gallery(samples: Samples) -> gr.Gallery:
    return gr.Gallery(
        samples.thumbnails,
        label="Samples",
        show_label=False,
        columns=4,
        allow_preview=False,
        buttons=[],
        interactive=False,
        object_fit="cover",
        format="jpeg",
        elem_classes="composites",
    )
