// One run from upload to signed report, on a deployment whose replicas may die on the way.
//
//   ASSAY_REPLICAS  the API's addresses, separated by spaces; ASSAY_SERVER serves if there is one
//   ASSAY_API_KEY   a key
import { check, fail, sleep } from "k6";
import http from "k6/http";
import { Counter, Trend } from "k6/metrics";

const ROWS = 600;
const TRIES = 30;

const replicas = (__ENV.ASSAY_REPLICAS || __ENV.ASSAY_SERVER || "").split(" ");
if (!__ENV.ASSAY_API_KEY || !replicas.every((url) => /^http:\/\/127\.0\.0\.1:\d+$/.test(url))) {
  throw new Error('set ASSAY_API_KEY, and ASSAY_REPLICAS to addresses on 127.0.0.1: eval "$(scripts/cluster env)"');
}

export const options = {
  scenarios: { run: { executor: "shared-iterations", vus: 1, iterations: 1, maxDuration: "5m", gracefulStop: "0s" } },
  maxRedirects: 0,
  thresholds: {
    checks: ["rate==1"],
    // An iteration that throws or runs out of time fails no check.
    reports_fetched: ["count==1"],
    // With its retries. A request that a killed replica held is handed to another after ten seconds.
    call_duration: ["med<2000", "max<60000"],
  },
};

const reportsFetched = new Counter("reports_fetched");
const failovers = new Counter("failovers");
const callDuration = new Trend("call_duration", true);
let current = 0;

function must(holds, claim, evidence) {
  if (!check(holds, { [claim]: Boolean })) fail(`not true: ${claim}: ${JSON.stringify(evidence)}`);
}

function nextReplica() {
  current = (current + 1) % replicas.length;
}

// Every request here is safe to repeat, so a lost reply or a 503 is tried again on the next replica.
function call(method, path, { body = null, headers = {}, status = 200, whole = () => true } = {}) {
  const started = Date.now();
  const params = { headers: { Authorization: `Bearer ${__ENV.ASSAY_API_KEY}`, ...headers }, timeout: "60s" };
  let response;
  for (let tries = 0; tries < TRIES; tries++) {
    response = http.request(method, `${replicas[current]}/v1/${path}`, body, params);
    const lost = [0, 502, 503].includes(response.status) || (response.status === 200 && !whole(response));
    if (!lost) break;
    failovers.add(1);
    nextReplica();
    sleep(0.5);
  }
  callDuration.add(Date.now() - started);
  must(response.status === status, "a request gets its answer", [path, response.status, response.error, response.body]);
  return response;
}

function create(path, body) {
  const request = { body, headers: { "Idempotency-Key": crypto.randomUUID() }, status: 201 };
  const created = call("POST", path, request).json();
  nextReplica();
  const repeated = call("POST", path, request).json();
  must(repeated.id === created.id, "a repeat on another replica creates nothing", [created, repeated]);
  return created;
}

// Members who visit often tend to renew.
function table() {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const row = () => {
    const visits = Math.floor(random() * 40);
    return [visits, random() < 0.5 ? "basic" : "plus", random() * 50 < visits + 5 ? "yes" : "no"].join(",");
  };
  return ["visits,plan,renewed", ...Array.from({ length: ROWS }, row), ""].join("\n");
}

function follow(path, from, to) {
  for (;;) {
    const run = call("GET", path).json();
    if (!from.includes(run.status)) {
      must(run.status === to, `the run becomes ${to}`, run);
      return run;
    }
    sleep(0.5);
  }
}

function transitions(stream) {
  const events = stream.split("\n\n").filter((event) => /^event: ?transition$/m.test(event));
  return events.map((event) => JSON.parse(event.match(/^data: ?(.*)$/m)[1]));
}

export default function () {
  reportsFetched.add(0);
  const signer = call("GET", "me").json().name;
  const dataset = create("datasets?name=members.csv", table());
  const goal = "Which members renewed, and why?";
  const request = { dataset: dataset.id, goal, model: "none", options: { time_budget_seconds: 1 } };
  const path = `runs/${create("runs", JSON.stringify(request)).id}`;

  const draft = follow(path, ["running"], "awaiting_approval").waiting_on;
  const unsigned = call("GET", `${path}/files/report.html`).body;
  call("POST", `${path}/approve`, { body: JSON.stringify({ subject: draft }), status: 202 });
  const run = follow(path, ["running", "awaiting_approval"], "published");

  const whole = (response) => /"status":"published".*\n/.test(response.body);
  const events = transitions(call("GET", `${path}/events`, { whole }).body);
  const hasNoGap = events.length === run.sequence + 1 && events.every((event, index) => event.sequence === index);
  must(hasNoGap, "the events have no gap", events);

  const { signature } = call("GET", `${path}/result`).json();
  must(signature.by === signer && signature.draft === draft, "the draft that was seen is signed", signature);
  const report = call("GET", `${path}/report`).body;
  const stamp = "Signed by ";
  must(report.includes(goal) && report.includes(stamp) && !unsigned.includes(stamp), "the report is signed", stamp);

  const actions = call("GET", `${path}/audit`).json().items.map((entry) => entry.action);
  must(actions.join() === "opened,approved,published", "the run is published once", actions);
  reportsFetched.add(1);
}
