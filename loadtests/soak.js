// Steady runs and reads. After the first fifth of the time, the services' memory must be flat.
import exec from "k6/execution";
import { Client, finish, keys, markSteady, optionsFor, pause, size } from "./api.js";

const SECONDS = size("SOAK_SECONDS", 600, 86400);
const RATE = size("READS_PER_SECOND", 30, 200);
const RUNS_AT_ONCE = size("RUNS_AT_ONCE", 2, 16);

const reads = { executor: "constant-arrival-rate", exec: "read", rate: RATE, duration: `${SECONDS}s` };
export const options = optionsFor(
  SECONDS + 300,
  { read_duration: ["p(99)<100"], read_failed: ["rate==0"], dropped_iterations: ["count==0"] },
  { reads: { ...reads, preAllocatedVUs: 20, maxVUs: 200 } },
);

const client = new Client(keys[0]);

export async function setup() {
  const dataset = await client.upload();
  return { dataset, published: (await client.analyse(dataset)).id };
}

export default async function ({ dataset }) {
  await Promise.all([client.keepAnalysing(dataset, RUNS_AT_ONCE, SECONDS), pause(SECONDS / 5).then(markSteady)]);
  markSteady();
  finish();
}

export async function read({ published }) {
  await client.read(exec.scenario.iterationInTest, published);
}
