"""The bundled samples. sample_data/README.md describes how each was made."""

from dataclasses import dataclass
from importlib.resources import as_file, files
from pathlib import Path

from fifa_dash.analysis.analysis import Analysis
from fifa_dash.api import analyze
from fifa_dash.data.frames import Frame
from fifa_dash.io.files import read_table


@dataclass(frozen=True)
class SampleTable:
    file: str
    title: str
    about: str
    #: Columns that are known only after the outcome, and so cannot define a group.
    context: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    #: For images: the layers to analyse. The .npz and .onnx files are named like the table.
    layers: tuple[str, ...] = ()

    def analyze(self) -> Analysis:
        with as_file(files("fifa_dash.sample_data") / self.file) as path:
            frame = Frame(read_table(path), (self.about,), (Path(self.file),), self.title)
            if not self.layers:
                return analyze(frame, context=self.context, ignore=self.ignore)
            images, model = path.with_suffix(".npz"), path.with_suffix(".onnx")
            return analyze(
                frame, context=self.context, images=images, model=model, layers=self.layers
            )


_ENERGY_TERMS = (
    *("steel", "slag", "offgas", "cooling", "radiation", "delay", "electrical_loss"),
    *("burner", "oxidation", "hot_heel", "demand", "effective"),
)
SAMPLES = {
    "furnace": SampleTable(
        "simulated_furnace.csv",
        "Simulated arc furnace",
        "Simulated heats, and a neural network that predicts the electrical energy of each in kWh.",
        context=(*(f"{term}_energy" for term in _ENERGY_TERMS), "power_on_time", "power_off_time"),
    ),
    "preheater": SampleTable(
        "simulated_preheater.csv",
        "Simulated air preheater",
        "Simulated hourly readings of a power plant that drifts away from its model. "
        "See the tabs Drift and Update.",
    ),
    "paper-machine": SampleTable(
        "simulated_paper_machine.csv",
        "Simulated paper machine",
        "Simulated readings of six grades, and an autoencoder that warns of sheet breaks. "
        "See the tab Training data.",
        ignore=("sheet_break",),
    ),
    "inspection": SampleTable(
        "simulated_inspection.csv",
        "Simulated surface inspection",
        "Simulated faults on steel plates, and a classifier that was not trained on 'other'. "
        "See the tabs Confidence, Patterns and Labels.",
    ),
    "power-plant": SampleTable(
        "power_plant.csv",
        "Combined-cycle power plant",
        "A small neural network predicts the hourly output in MW. "
        "Data: Tüfekci and Kaya, UCI Machine Learning Repository, CC BY 4.0.",
    ),
    "land-cover": SampleTable(
        "land_cover.csv",
        "Land cover from satellite",
        "A logistic regression tells six kinds of land cover from Landsat pixels. "
        "Data: Srinivasan, UCI Machine Learning Repository, CC BY 4.0.",
    ),
    "noisy-digits": SampleTable(
        "noisy_digits.csv",
        "Noisy digits",
        "A small convolutional network, trained on clean digits, meets some with simulated noise. "
        "Data: MNIST, by LeCun, Cortes and Burges, CC BY-SA 3.0.",
        context=("noise",),
        layers=("features", "dense"),
    ),
}
