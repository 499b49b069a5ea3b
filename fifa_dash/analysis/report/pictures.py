"""What the report shows of a group's images."""

from typing import Any

import numpy as np

from fifa_dash._utils.arrays import subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.group import Group
from fifa_dash.explain.images import gallery
from fifa_dash.explain.images.explainer import FEW

EXAMPLES, PAIRS = 8, 4


def pictures(group: Group, progress: Progress) -> dict[str, Any]:
    """The maps are left out, with the reason, where the model cannot give them."""
    dataset, explainer = group.shared.context.dataset, group.shared.explainer
    if (frame := dataset.frame).images is None:
        return {}
    means = gallery.mean_tiles(dataset, [group.members, ~group.members], [group.name, "Rest"])
    examples = gallery.row_tiles(dataset, subsample(np.flatnonzero(group.members), EXAMPLES))
    maps, trouble = group.own_saliency(most=explainer.usual) if frame.maps else [], ""
    # A large image takes seconds, and a report has many groups.
    most = explainer.usual if explainer.usual > FEW else 2 * PAIRS
    try:
        if frame.network:
            maps += group.class_saliency(most=most, progress=progress)
            if explainer.has_neurons:
                maps += group.neuron_saliency(most=most, progress=progress)
    except InputError as error:
        trouble = str(error)
    return {
        "tiles": means + examples,
        "maps": [(each, each.mean_tile(), each.pairs(PAIRS)) for each in maps],
        "trouble": trouble or next((each.caution for each in maps if each.caution), ""),
    }
