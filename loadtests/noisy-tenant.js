// One tenant's small run, timed alone and then beside a tenant that floods the deployment with runs.
import { Gauge, Trend } from "k6/metrics";
import { Client, finish, keys, must, optionsFor, pause, size, times } from "./api.js";

const FLOOD = size("FLOOD_RUNS", 200, 1000);
const TIMINGS = 3;

export const options = optionsFor(600, { slowdown: ["value<=3"] });

const [quiet, noisy] = keys.map((key) => new Client(key));
const [alone, beside, slowdown] = [new Trend("run_alone", true), new Trend("run_beside", true), new Gauge("slowdown")];

async function medianTime(dataset, trend) {
  const timings = [];
  while (timings.length < TIMINGS) timings.push((await quiet.analyse(dataset)).milliseconds);
  for (const timing of timings) trend.add(timing);
  return timings.sort((a, b) => a - b)[(TIMINGS - 1) / 2];
}

export default async function () {
  const [small, other] = [await quiet.upload(), await noisy.upload()];
  // A cold start would flatter the ratio. Two at once reach both replicas of a service.
  await Promise.all(times(2, () => quiet.analyse(small)));
  const timeAlone = await medianTime(small, alone);

  const flood = await Promise.all(times(FLOOD, () => noisy.submit(other)));
  // Once one of them has a draft, the flood is at work in every stage.
  while (!(await noisy.get("approvals")).items.length) await pause(0.5);
  slowdown.add((await medianTime(small, beside)) / timeAlone);

  const unfinished = (await noisy.allRuns()).filter((run) => run.status === "running").length;
  await noisy.cancelAll(flood);
  must(unfinished >= 10, "the flood outlasts the timings", unfinished);
  finish();
}
