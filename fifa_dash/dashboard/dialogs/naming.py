"""Name the selection, or edit a named group."""

from dash import Dash, Input, State, ctx, dcc, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.analysis.my_groups import LONGEST_NAME
from fifa_dash.dashboard import remote
from fifa_dash.dashboard.opened import Opened, Selection, Step
from fifa_dash.dashboard.widgets import button, dialog, dropdown, field
from fifa_dash.dashboard.workspace import Workspace


def layout() -> html.Dialog:
    combining = [
        dropdown("other-group", "Another group", placeholder="Choose"),
        button(
            "merge-groups", "Merge in", title="Add its rows. A named group goes, into this one."
        ),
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


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Input("start-naming", "n_clicks"), State("selection", "data"))
    def offer(clicks: int, selection: Selection) -> None:
        opened = workspace.holder(selection)
        if (group := opened.group(selection)) is None:
            return
        is_named = group.name in opened.analysis.my_groups
        others = [name for name in opened.analysis.by_name if name != group.name]
        title = "Edit the group" if is_named else f"Name these {count(group.size, 'row')}"
        set_props("naming-title", {"children": title})
        set_props("group-name", {"value": group.name * is_named})
        set_props("group-note", {"value": group.note})
        set_props("outlook", {"children": group.outlook})
        set_props("other-group", {"options": others, "value": None})
        for part in ("combining", "delete-group"):
            set_props(part, {"hidden": not is_named})
        remote.show_dialog("naming")

    buttons = ("keep-group", "merge-groups", "subtract-group", "delete-group")

    @app.callback(
        inputs={
            "presses": [Input("group-name", "n_submit"), *(Input(b, "n_clicks") for b in buttons)]
        },
        state={
            "selection": State("selection", "data"),
            "name": State("group-name", "value"),
            "note": State("group-note", "value"),
            "other": State("other-group", "value"),
        },
        on_error=remote.telling("naming-alert"),
    )
    def change(
        presses: list[int], selection: Selection, name: str, note: str, other: str | None
    ) -> None:
        _change(
            workspace.holder(selection),
            str(ctx.triggered_id),
            selection,
            name or "",
            note or "",
            other,
        )


def _change(
    opened: Opened, action: str, selection: Selection, name: str, note: str, other: str | None
) -> None:
    groups, steps = opened.analysis.my_groups, list[Step]()
    if (group := opened.group(selection)) is None:
        raise InputError("Nothing is selected.")
    if action == "delete-group":
        groups.delete(group.name)
    elif group.name not in groups:
        steps = [{"group": groups.add(name, group, note).name}]
    else:
        # What was typed is kept too, and one undo takes back both.
        with groups.one_step():
            name = groups.edit(group.name, new_name=name, note=note).name
            if action in {"merge-groups", "subtract-group"}:
                if other is None:
                    raise InputError("Choose the other group first.")
                partner = other if other in groups else opened.analysis.by_name[other]
                (groups.merge if action == "merge-groups" else groups.subtract)(name, partner)
        steps = [{"group": name}]
    remote.groups_changed(opened, steps, isEdit=True)
    remote.show_dialog("naming", False)
