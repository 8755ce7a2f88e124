// Shows the view that the address names, and passes it the news from the socket.

import { fill, h, onPageKey, redrawing } from "../web/dom.js";
import { showAlarms } from "./alarms.js";
import { draftHasBegun } from "./draft.js";
import { badge, notice } from "./format.js";
import { liveView } from "./live.js";
import { resultsView } from "./results.js";
import { rigView } from "./rig.js";
import { sessionsView } from "./sessions.js";
import { similarityView } from "./similarity.js";
import { startView } from "./start.js";

const VIEWS = {
  start: startView, live: liveView, session: liveView,
  sessions: sessionsView, results: resultsView, similarity: similarityView, rig: rigView,
};
const SILENT_MS = 5000;
const RETRY_MS = 1000;
const main = document.querySelector("main");

/** `element`, and optionally what it `wish`es from the socket, and what it does with the `news` and a `key`. */
let view = {};
let socket;
let heardAt = performance.now();

const showStatus = redrawing(document.querySelector("#status"), ([running, starting]) => {
  if (running) return h("a", { href: "#live" }, badge(`● Recording ${running.participant}`, "good"));
  return starting ? badge("Starting…", "info") : badge("No session running");
});

const asked = () => location.hash.slice(1).split("/");

async function route() {
  const address = location.hash;
  const [name, argument] = asked();
  if (!Object.hasOwn(VIEWS, name)) return;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name === "session" ? "sessions" : name}` ? "page" : null;
  }
  let next;
  try {
    next = await VIEWS[name](argument && decodeURIComponent(argument));
  } catch (error) {
    next = { element: notice(error.message, "bad") };
  }
  if (address !== location.hash) return;
  view = next;
  fill(main, view.element);
  connect();
}

/** Each view has a socket of its own, since the server sends only what that socket has not had. */
function connect() {
  socket?.close();
  const address = new URL("live", location.href);
  address.protocol = "ws:";
  const own = (socket = new WebSocket(address));
  const askForNews = () => own.send(JSON.stringify(view.wish ?? {}));
  own.onopen = askForNews;
  own.onclose = () => setTimeout(() => own === socket && connect(), RETRY_MS);
  own.onmessage = ({ data }) => {
    if (own !== socket) return;
    const news = JSON.parse(data);
    heardAt = performance.now();
    showStatus([news.running, news.starting]);
    showAlarms(news);
    view.news?.(news);
    if (draftHasBegun(news) && asked()[0] === "start") location.assign("#live");
    if (!Object.hasOwn(VIEWS, asked()[0])) location.replace(news.running || news.starting ? "#live" : "#start");
    askForNews();
  };
}

setInterval(() => {
  if (performance.now() - heardAt < SILENT_MS) return;
  const text = "What you see is out of date. A running session goes on; start the console again.";
  showAlarms({ alarms: [{ tone: "bad", title: "No connection to gazelab", text }] });
}, RETRY_MS);
addEventListener("hashchange", route);
onPageKey((name, event) => view.key?.(name, event));
connect();
route();
