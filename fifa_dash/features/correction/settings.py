"""What the user decides about a correction."""

from dataclasses import dataclass, field

from fifa_dash.render.result import FeatureSettings

LAYERS = ("local", "paper")


@dataclass(frozen=True)
class LayerChoice(FeatureSettings):
    """The layer that the user chose. By default it follows the analysis's recipe."""

    feature = "correction"
    layer: str


@dataclass(frozen=True)
class Switches(FeatureSettings):
    """The user's switches from earlier fits, which the next fit takes over."""

    feature = "correction"
    #: Keyed by layer and by a digest of the part's rows, since its name may change. None is unset.
    states: dict[tuple[str, str], bool | None] = field(default_factory=dict)
