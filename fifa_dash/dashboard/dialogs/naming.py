"""Name the selection, or edit a named group."""

from dash import Dash, Input, State, ctx, dcc, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.analysis.my_groups import LONGEST_NAME
from fifa_dash.dashboard import client
from fifa_dash.dashboard.state import Selection, Sessions, Step
from fifa_dash.dashboard.widgets import button, dialog, dropdown, field


def layout() -> html.Dialog:
    merging = "Add its rows. A named group goes, into this one."
    combining = [
        dropdown("other-group", "Another group"),
        button("merge-groups", "Merge in", title=merging),
        button("subtract-group", "Subtract", title="Take its rows out of this group"),
    ]
    body = [
        field("Name", dcc.Input(id="group-name", maxLength=LONGEST_NAME)),
        field("Notes", dcc.Textarea(id="group-note", rows=4), "They go into the report."),
        html.P(id="outlook", className="fit"),
        html.Div(combining, id="combining", className="criterion"),
    ]
    actions = [button("delete-group", "Delete"), button("keep-group", "Keep", is_main=True)]
    return dialog("naming", "", body, actions)


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(Input("start-naming", "n_clicks"), State("selection", "data"))
    def offer(clicks: int, selection: Selection) -> None:
        document = sessions.document(selection)
        if (group := document.group(selection)) is None:
            return
        is_named = group.name in document.analysis.my_groups
        others = [name for name in document.analysis.by_name if name != group.name]
        title = "Edit the group" if is_named else f"Name these {count(group.size, 'row')}"
        set_props("naming-title", {"children": title})
        set_props("group-name", {"value": group.name if is_named else ""})
        set_props("group-note", {"value": group.note})
        set_props("outlook", {"children": group.outlook})
        set_props("other-group", {"options": others, "value": None})
        for part in ("combining", "delete-group"):
            set_props(part, {"hidden": not is_named})
        client.show_dialog("naming")

    buttons = ("keep-group", "merge-groups", "subtract-group", "delete-group")
    presses = [Input("group-name", "n_submit"), *(Input(id, "n_clicks") for id in buttons)]

    @app.callback(
        inputs={"presses": presses},
        state={
            "selection": State("selection", "data"),
            "name": State("group-name", "value"),
            "note": State("group-note", "value"),
            "other": State("other-group", "value"),
        },
        on_error=client.error_handler("naming-alert"),
    )
    def change(
        presses: list[int], selection: Selection, name: str, note: str, other: str | None
    ) -> None:
        document, action = sessions.document(selection), ctx.triggered_id
        name, note = name or "", note or ""
        groups, steps = document.analysis.my_groups, list[Step]()
        if (group := document.group(selection)) is None:
            raise InputError("Nothing is selected.")
        if action == "delete-group":
            groups.delete(group.name)
        elif group.name not in groups:
            steps = [{"group": groups.add(name, group, note).name}]
        else:
            # The typed name and note are saved too, in the same undo step as the merge.
            with groups.one_step():
                name = groups.edit(group.name, new_name=name, note=note).name
                if action in {"merge-groups", "subtract-group"}:
                    if other is None:
                        raise InputError("Choose the other group first.")
                    partner = other if other in groups else document.analysis.by_name[other]
                    (groups.merge if action == "merge-groups" else groups.subtract)(name, partner)
            steps = [{"group": name}]
        client.groups_changed(document, steps, isEdit=True)
        client.show_dialog("naming", False)
