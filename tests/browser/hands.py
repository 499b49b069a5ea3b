"""What a user does with the mouse, and what the page then shows."""

import re

import numpy as np
from playwright.sync_api import expect

CY = "document.getElementById('graph')._cyreg.cy"


def node_places(page):
    corner = page.locator("#canvas").bounding_box()
    places = page.evaluate(f"{CY}.nodes().map(node => node.renderedPosition())")
    return np.array([(corner["x"] + place["x"], corner["y"] + place["y"]) for place in places])


def widest_gap(coordinates):
    """A line through the middle third of the nodes that passes close to none."""
    third = np.array_split(np.sort(coordinates), 3)[1]
    return third[np.diff(third).argmax()] + np.diff(third).max() / 2


def drag(page, points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point, steps=5)
    page.mouse.up()


def drag_in(page, selector, shares):
    """Through points given as shares of the element's width and height."""
    box = page.locator(selector).first.bounding_box()
    drag(page, [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares])


def lasso(page, nodes):
    """A loop around these nodes. Gives all the nodes that it holds."""
    places = node_places(page)
    (x0, y0), (x1, y1) = low, high = places[nodes].min(axis=0) - 5, places[nodes].max(axis=0) + 5
    drag(page, [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0 + 1)])
    selected = page.wait_for_function(f"{CY}.$(':selected').map(node => node.data('index'))")
    inside = selected.json_value()
    assert set(nodes) <= set(inside) and (places[inside] > low - 1).all()
    assert (places[inside] < high + 1).all()
    return inside


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, dropdown, option):
    page.locator(dropdown).click()
    if (search := page.locator(".dash-dropdown-content").get_by_placeholder("Search")).count():
        search.fill(option)
    page.get_by_role("option", name=option, exact=True).click()


def switch_to(page, label):
    page.locator(".switch").get_by_text(label, exact=True).click()


def click_on(page, mark):
    """A mark of a plot, which lies under the layer that takes the clicks."""
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.wait_for_selector(".hovertext")
    page.mouse.down()
    page.mouse.up()


def enter(page, field, text):
    page.locator(field).fill(text)
    page.locator(field).press("Enter")


def send(page, button, *files):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(files)


def upload(page, *files):
    press(page, "Open")
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Drop files here").click()
    chooser.value.set_files(files)


def download(page, folder, button):
    with page.expect_download() as fetched:
        page.get_by_role("button", name=button).click()
    fetched.value.save_as(file := folder / fetched.value.suggested_filename)
    return file


def export(page, folder, kind, what="All groups"):
    press(page, "Export")
    page.locator("#export").get_by_text(what).click()
    return download(page, folder, kind)


def name_selection(page, name, note=""):
    press(page, "Name")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Notes", exact=True).fill(note)
    press(page, "Keep")
    expect(page.locator("#selection-name")).to_have_text(name)


def expect_rows(page, size):
    expect(page.locator("#selection-rows")).to_have_text(re.compile(f"^{size:,} of "))
