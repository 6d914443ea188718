// One run from upload to signed report, across two replicas of the API.
import { Client, GOAL, finish, keys, must, optionsFor, replicas, smallRun, table } from "./api.js";

export const options = optionsFor(300, {});

const [first, second] = [replicas[0], replicas[replicas.length - 1]].map((address) => new Client(keys[0], address));

async function createTwice(path, body) {
  const key = crypto.randomUUID();
  const created = (await first.create(path, body, key)).json();
  const repeated = (await second.create(path, body, key)).json();
  must(repeated.id === created.id, "a repeat on another replica creates nothing", [created, repeated]);
  return created.id;
}

function transitions(stream) {
  const events = stream.split("\n\n").filter((event) => /^event: ?transition$/m.test(event));
  return events.map((event) => JSON.parse(event.match(/^data: ?(.*)$/m)[1]));
}

export default async function () {
  const signer = (await first.get("me")).name;
  const id = await createTwice("runs", smallRun(await createTwice("datasets?name=members.csv", table())));
  const text = async (part) => (await second.call("GET", `runs/${id}/${part}`)).body;

  const draft = (await first.follow(id, ["running"], "awaiting_approval")).waiting_on;
  const unsigned = await text("files/report.html");
  await second.approve(id, draft);
  const run = await first.follow(id, ["running", "awaiting_approval"], "published");

  const events = transitions(await text("events"));
  const hasNoGap = events.length === run.sequence + 1 && events.every((event, index) => event.sequence === index);
  must(hasNoGap, "the events have no gap", events);

  const { signature } = await first.get(`runs/${id}/result`);
  must(signature.by === signer && signature.draft === draft, "the draft that was seen is signed", signature);
  const [report, stamp] = [await text("report"), "Signed by "];
  must(report.includes(GOAL) && report.includes(stamp) && !unsigned.includes(stamp), "the report is signed", stamp);
  finish();
}
