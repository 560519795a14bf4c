"""What the apps and the widgets share: the pages' HTML and scripts, and the answers to their requests."""
