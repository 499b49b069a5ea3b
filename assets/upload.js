// Send files as they are. Dash's own upload would hold each in memory several times over.
(() => {
  const byId = (id) => document.getElementById(id);
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  let request = null;

  function send(file, isFirst) {
    return new Promise((resolve, reject) => {
      const { most, refusal } = byId("sending").dataset;
      if (file.size > Number(most)) return reject(refusal);
      request = new XMLHttpRequest();
      request.open("POST", `upload?${new URLSearchParams({ name: file.name, first: isFirst ? "1" : "" })}`);
      request.setRequestHeader("Content-Type", "application/octet-stream");
      request.setRequestHeader("X-Tab", window.dash_clientside.fifa.tab);
      request.upload.onprogress = ({ loaded, total }) => (byId("upload-progress").value = loaded / total || 0);
      request.onload = () => (request.status < 300 ? resolve() : reject(request.getResponseHeader("Content-Type")?.startsWith("text/plain") ? request.responseText : `the server, or a proxy before it, answered ${request.status} ${request.statusText}.`));
      request.onerror = () => reject("the file could not be read, or the server has stopped.");
      request.onabort = () => reject(null);
      request.send(file);
    });
  }

  async function upload(files, purpose) {
    if (!files.length) return;
    for (const dialog of document.querySelectorAll("dialog[open]:not(#upload)")) dialog.close();
    if (!byId("upload").open) window.dash_clientside.fifa.showDialog("upload");
    setProps("upload-alert", { children: null });
    setProps("sending", { hidden: false });
    try {
      for (const [place, file] of files.entries()) await send(file, purpose !== "more" && place === 0);
      setProps(["new", "more"].includes(purpose) ? "uploaded" : `to-${purpose}`, { data: Date.now() });
    } catch (reason) {
      setProps("upload-alert", { children: reason && `The upload failed: ${reason}` });
    }
    setProps("sending", { hidden: true });
  }

  document.addEventListener("click", ({ target }) => {
    if (target.id === "cancel-upload") request?.abort();
    const chooses = target.closest("[data-chooses]")?.dataset.chooses;
    if (!chooses) return;
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
    input.onchange = () => upload([...input.files], chooses);
    input.click();
  });

  document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    upload([...event.dataTransfer.files], "new");
  });
})();
