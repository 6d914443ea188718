// Reads rise while runs go on. Then a second tenant passes its rate limit, while the first keeps reading.
import exec from "k6/execution";
import { Counter } from "k6/metrics";
import { Client, finish, keys, optionsFor, replicas, size } from "./api.js";

const SECONDS = size("RAMP_SECONDS", 90, 3600);
// Under one replica's limit for a tenant, whichever the proxy chooses.
const PEAK = size("READS_PER_SECOND", 200, 200);
const RUNS_AT_ONCE = size("RUNS_AT_ONCE", 2, 16);
// One replica allows 2,000 requests, and 200 more each second.
const EXCESS = { rate: 600, seconds: 10 };

const arrivals = { preAllocatedVUs: 40, maxVUs: 200 };
export const options = optionsFor(
  SECONDS + 300,
  {
    read_duration: ["p(95)<100", "p(99)<250"],
    read_failed: ["rate==0"],
    "dropped_iterations{scenario:reads}": ["count==0"],
    told_to_wait: ["count>0"],
    other_refusals: ["count==0"],
  },
  {
    reads: {
      executor: "ramping-arrival-rate",
      exec: "read",
      startRate: 1,
      stages: [
        { target: PEAK, duration: `${SECONDS}s` },
        { target: Math.ceil(PEAK / 10), duration: "0s" },
        { target: Math.ceil(PEAK / 10), duration: `${EXCESS.seconds}s` },
      ],
      ...arrivals,
    },
    excess: {
      executor: "constant-arrival-rate",
      exec: "exceed",
      startTime: `${SECONDS}s`,
      rate: EXCESS.rate,
      duration: `${EXCESS.seconds}s`,
      ...arrivals,
    },
  },
);

const [client, greedy] = [new Client(keys[0]), new Client(keys[1], replicas[0])];
const [toldToWait, otherRefusals] = [new Counter("told_to_wait"), new Counter("other_refusals")];

export async function setup() {
  const dataset = await client.upload();
  return { dataset, published: (await client.analyse(dataset)).id };
}

export default async function ({ dataset }) {
  await client.keepAnalysing(dataset, RUNS_AT_ONCE, SECONDS + EXCESS.seconds);
  finish();
}

export async function read({ published }) {
  await client.read(exec.scenario.iterationInTest, published);
}

export async function exceed() {
  const { status, headers } = await greedy.send("GET", "me", { responseType: "none" });
  if (status === 429 && Number(headers["Retry-After"]) >= 1) toldToWait.add(1);
  else if (status !== 200) otherRefusals.add(1);
}
