"""The pages, each as a view and a controller that the apps and the widgets share. `table.py` names them."""
