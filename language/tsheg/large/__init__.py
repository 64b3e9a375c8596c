"""The pretrained network that `--models large` names, and how it is trained."""
