// Every page works without this. It adds dropping a file, an upload's progress, live updates and local times.
"use strict";

const byId = (id) => document.getElementById(id);
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const announce = (text) => { byId("announcer").textContent = text; };

function showLocalTimes(root) {
  const format = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.title = time.textContent;
    time.textContent = format.format(new Date(time.dateTime));
  }
}

// A second click would send the form twice. A disabled button would lose its value, so it is only marked.
function markSentForms() {
  document.addEventListener("submit", (event) => {
    const { target: form, submitter: button } = event;
    if (event.defaultPrevented || !button?.dataset.busy) return;
    if (form.querySelector("[aria-disabled]")) return event.preventDefault();
    const words = button.textContent;
    button.setAttribute("aria-disabled", "true");
    button.textContent = button.dataset.busy;
    announce(button.dataset.busy);
    addEventListener("pageshow", () => {
      button.removeAttribute("aria-disabled");
      button.textContent = words;
    }, { once: true });
  });
}

function enableUploads(form) {
  const [input, progress, fault] = ["input[type=file]", "progress", "[role=alert]"].map((part) => form.querySelector(part));
  const [idle, busy] = [byId("upload-idle"), byId("upload-busy")];
  let request = null;
  const rest = (message) => {
    request = null;
    input.value = "";
    [idle.hidden, busy.hidden, fault.hidden, fault.textContent] = [false, true, !message, message];
    input.focus();
  };
  const send = () => {
    const files = [...input.files];
    const megabytes = Number(form.dataset.megabytes);
    const large = files.find((file) => file.size > megabytes * 2 ** 20);
    if (large) return rest(`${large.name} is too large: this server takes files of at most ${megabytes} MB. Zip it, or save it as Parquet.`);
    if (!files.length) return;
    const words = `Uploading ${files.map((file) => file.name).join(", ")}`;
    byId("upload-words").textContent = words;
    announce(words);
    [idle.hidden, busy.hidden, fault.hidden, progress.value] = [true, false, true, 0];
    byId("upload-cancel").focus();
    request = new XMLHttpRequest();
    request.upload.onprogress = (event) => { progress.value = event.loaded / event.total; };
    request.onerror = () => rest("The upload broke off, and nothing was kept. Check your connection, and choose the file again.");
    request.onabort = () => rest("");
    request.onload = () => {
      if (request.status === 200) return location.assign(request.responseURL);
      rest(parse(request.responseText).querySelector("[role=alert], .narrow p")?.textContent || "The server refused the file. Try again.");
    };
    request.open("POST", form.action);
    request.send(new FormData(form));
  };
  form.classList.add("scripted");
  input.addEventListener("change", send);
  byId("upload-cancel").addEventListener("click", () => request?.abort());
  // The whole page takes the file, since a near miss would make the browser open it.
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.add("over");
  });
  document.addEventListener("dragleave", () => form.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    form.classList.remove("over");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    if (request) return;
    input.files = event.dataTransfer.files;
    send();
  });
}

// Fetches the page again, and swaps each `data-live` part that the server has changed. The others keep what was typed.
function keepFresh() {
  const [BUSY_PAUSE, IDLE_PAUSE] = [1000, 8000];
  const served = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));
  let isBusy = "refreshing" in document.body.dataset;
  let [timer, events, isFetching, isStale] = [null, null, false, false];

  const swap = (part, fresh) => {
    served.set(fresh.id, fresh.outerHTML);
    const focused = part.contains(document.activeElement) ? document.activeElement : null;
    const unfolded = [...part.querySelectorAll("details[id][open]")].map((fold) => fold.id);
    const said = part.dataset.say;
    showLocalTimes(fresh);
    part.replaceWith(fresh);
    for (const id of unfolded) byId(id)?.setAttribute("open", "");
    if (focused) {
      const twin = [...fresh.querySelectorAll(focused.localName)].find((other) => other.textContent === focused.textContent);
      (twin ?? byId("main")).focus({ preventScroll: true });
    }
    if (fresh.dataset.say && fresh.dataset.say !== said) announce(fresh.dataset.say);
  };
  const refresh = async () => {
    if (isFetching) return void (isStale = true);
    [isFetching, isStale] = [true, false];
    try {
      const response = await fetch(location.href);
      if (response.status >= 500 || response.status === 429) throw new Error("unavailable");
      if (response.redirected || !response.ok) return location.reload();
      const page = parse(await response.text());
      for (const fresh of page.querySelectorAll("[data-live]")) {
        const part = byId(fresh.id);
        if (part && served.get(fresh.id) !== fresh.outerHTML) swap(part, fresh);
      }
      document.title = page.title;
      isBusy = "refreshing" in page.body.dataset;
      byId("offline").hidden = true;
    } catch {
      if (byId("offline").hidden) announce(byId("offline").textContent);
      byId("offline").hidden = false;
    }
    isFetching = false;
    plan();
  };
  const listen = (address) => {
    events = new EventSource(address);
    events.addEventListener("transition", refresh);
    events.addEventListener("error", refresh);
    events.addEventListener("progress", (event) => {
      const { stage, text } = JSON.parse(event.data);
      const line = document.querySelector(`[data-progress="${stage}"]`);
      if (line) line.textContent = text[0].toUpperCase() + text.slice(1);
    });
  };
  // A browser has few connections to a host, so a tab in the background holds none.
  const plan = () => {
    clearTimeout(timer);
    const address = !document.hidden && document.querySelector("[data-events]")?.dataset.events;
    if (events && !address) {
      events.close();
      events = null;
    }
    if (address && !events) listen(address);
    const isWatched = isBusy || document.querySelector("[data-watch]");
    // A stream that was refused stays closed, and polling takes its place.
    const isTold = events?.readyState === EventSource.OPEN;
    if (isWatched && !document.hidden) timer = setTimeout(refresh, isStale ? 200 : (isBusy && !isTold) || !byId("offline").hidden ? BUSY_PAUSE : IDLE_PAUSE);
  };
  if (!isBusy && !document.querySelector("[data-watch]")) return;
  document.addEventListener("visibilitychange", () => (document.hidden ? plan() : refresh()));
  plan();
}

keepFresh();
showLocalTimes(document);
markSentForms();
if (byId("upload")) enableUploads(byId("upload"));
