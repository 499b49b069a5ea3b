"""The top bar: what is open, and how the model does overall."""

from dash import Dash, Output, dcc, html

from fifa_dash.dashboard.state import OPENED, Workspace


def layout(workspace: Workspace) -> html.Header:
    first, title = next(iter(workspace.titles.items()))
    has_choice = len(workspace.titles) > 1
    picker = dcc.Dropdown(
        workspace.titles,
        first,
        id="source",
        clearable=False,
        searchable=False,
        persistence=has_choice,
        persistence_type="session",
    )
    return html.Header(
        [
            html.H1([html.Img(src="assets/logo.svg", alt=""), "FiFa Dash"]),
            html.Div(
                [html.Label("Sample", htmlFor="source"), picker],
                className="field",
                hidden=not has_choice,
            ),
            html.Strong(title, className="file", hidden=has_choice),
            html.Dl(id="overall"),
        ]
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Output("overall", "children"), *OPENED)
    def show_overall(source: str, detail: str) -> list[html.Div]:
        analysis = workspace.open(source, detail).analysis
        dataset = analysis.dataset
        figures = {"rows": f"{dataset.size:,}"}
        if left_out := dataset.table_size - dataset.size:
            figures["without truth or prediction"] = f"{left_out:,}"
        figures |= {"held out": f"{len(analysis.held_out):,}", **dataset.outcome.measures()}
        return [html.Div([html.Dt(name), html.Dd(value)]) for name, value in figures.items()]
