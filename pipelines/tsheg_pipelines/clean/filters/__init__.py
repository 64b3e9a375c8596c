"""Each filter names a reason and says which documents it applies to. The first that applies decides."""

from tsheg_pipelines.clean.filters.empty import empty
from tsheg_pipelines.clean.filters.font_damage import font_damage
from tsheg_pipelines.clean.filters.language import dzongkha, not_tibetan

FILTERS = (empty, not_tibetan, font_damage, dzongkha)
