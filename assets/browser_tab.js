// The tabs of one browser share a cookie, so each also tells the server a name of its own.
(() => {
  const fifa = ((window.dash_clientside ??= {}).fifa ??= {});
  fifa.tab = sessionStorage.getItem("tab") ?? crypto.getRandomValues(new Uint32Array(3)).join("-");

  // It is stored only during a reload, since a duplicated tab gets a copy of the storage.
  const take = () => sessionStorage.removeItem("tab");
  take();
  addEventListener("pageshow", take);
  addEventListener("pagehide", () => sessionStorage.setItem("tab", fifa.tab));
})();
