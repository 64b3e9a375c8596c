import numpy as np

from tsheg_pipelines.clean.filters.rejection import Documents, Rejection
from tsheg_schemas.settings import CleanSettings


def empty(documents: Documents, settings: CleanSettings) -> Rejection:
    return Rejection("empty", np.diff(documents.texts.bounds) == 0, lambda row: "nothing but white space")
