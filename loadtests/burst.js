// Many small runs are submitted at once. The API is read steadily while some finish, and the rest are cancelled.
import { Trend } from "k6/metrics";
import { Client, finish, keys, markSteady, must, optionsFor, pause, size, smallRun, times } from "./api.js";

const RUNS = size("BURST_RUNS", 1000, 2000);
const TO_FINISH = size("FINISH_RUNS", 50, RUNS);
const RATE = size("READS_PER_SECOND", 30, 200);

export const options = optionsFor(1200, { read_duration: ["p(99)<100"], read_failed: ["rate==0"] });

const client = new Client(keys[0]);
const [submitDuration, burstDuration] = [new Trend("submit_duration", true), new Trend("burst_duration", true)];
const [finishDuration, cancelDuration] = [new Trend("finish_duration", true), new Trend("cancel_duration", true)];

async function timed(trend, work) {
  const started = Date.now();
  const outcome = await work();
  trend.add(Date.now() - started);
  return outcome;
}

async function submit(dataset) {
  const response = await client.create("runs", smallRun(dataset));
  submitDuration.add(response.timings.duration);
  return response.json("id");
}

async function publishSome() {
  const approved = new Set();
  while (approved.size < TO_FINISH) {
    await pause(1);
    for (const { run, subject } of (await client.get("approvals")).items) {
      if (approved.has(run) || approved.size === TO_FINISH) continue;
      await client.approve(run, subject);
      approved.add(run);
    }
  }
  for (const id of approved) await client.follow(id, ["running", "awaiting_approval"], "published");
  return approved;
}

// A slow answer does not delay the next read.
async function whileReading(published, ids, work) {
  const reads = [];
  const read = () => reads.push(client.read(reads.length, published, ids[reads.length % ids.length]));
  const timer = setInterval(read, 1000 / RATE);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    await Promise.all(reads);
  }
}

export default async function () {
  const dataset = await client.upload();
  const warmUps = await Promise.all(times(2, () => client.analyse(dataset)));

  const ids = await timed(burstDuration, () => Promise.all(times(RUNS, () => submit(dataset))));
  must(new Set(ids).size === RUNS, "each submission is a run of its own", ids.length);

  markSteady();
  const published = await whileReading(warmUps[0].id, ids, () => timed(finishDuration, publishSome));
  markSteady();

  for (const duration of await client.cancelAll(ids.filter((id) => !published.has(id)))) cancelDuration.add(duration);
  const endings = {};
  for (const { status } of await client.allRuns()) endings[status] = (endings[status] || 0) + 1;
  const expected = { published: TO_FINISH + warmUps.length, cancelled: RUNS - TO_FINISH };
  const isClean = Object.keys({ ...endings, ...expected }).every((it) => (endings[it] || 0) === expected[it]);
  must(isClean, "every run is published or cancelled", endings);
  finish();
}
