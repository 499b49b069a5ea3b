// A panel whose answer failed is marked until one succeeds, so that it never passes for current.
(() => {
  const send = window.fetch.bind(window);
  const SILENT = "The server does not answer. Start it again, copy any note that you were typing, and reload this page.";
  const failed = new Map();

  function mark(body, isFailed) {
    if (!isFailed && !failed.size) return;
    const { output, outputs } = JSON.parse(body);
    const ids = [outputs ?? []].flat(2).map(({ id }) => id).filter((id) => typeof id === "string");
    const places = ids.map((id) => document.getElementById(id)?.closest(".dock > .leaf, .panel:not(.dock)"));
    if (isFailed) failed.set(output, places.filter(Boolean));
    else failed.delete(output);
    const marked = new Set([...failed.values()].flat());
    for (const place of document.querySelectorAll(".leaf, .panel")) place.toggleAttribute("data-failed", marked.has(place));
  }

  function lost(body, reason) {
    mark(body, true);
    window.dash_clientside.set_props("failure", { children: `${reason} What you see may be out of date.` });
  }

  window.fetch = async (address, request) => {
    if (!String(address).includes("_dash-update-component")) return send(address, request);
    const headers = new Headers(request.headers);
    headers.set("X-Tab", window.dash_clientside.fifa.tab);
    const response = await send(address, { ...request, headers }).catch((error) => {
      lost(request.body, SILENT);
      throw error;
    });
    if (response.ok) mark(request.body, response.headers.has("X-Failed"));
    else lost(request.body, response.status > 501 ? SILENT : `The server refused a request (${response.status}). Reload this page.`);
    const backup = response.headers.get("X-Backup-Failure");
    if (backup !== null) window.dash_clientside.set_props("backup-failure", { children: decodeURIComponent(backup) || null });
    return response;
  };
})();
