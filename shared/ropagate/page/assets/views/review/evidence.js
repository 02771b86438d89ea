// What could not be seen into, and what the upload shows to have really run.

import { get, getBuild, ofBuild } from "../../api.js";
import { BUILD_STATUSES, NODE_STATES } from "../../labels/tables.js";
import { capitalLabel, counted, distinct, joined, label, moment, nodeName, number } from "../../labels/text.js";
import { h, named } from "../../ui/dom.js";
import { facts, groupBy, lines } from "../../ui/lists.js";
import { lazily } from "../../ui/states.js";

export const fetchEvidence = ({ project, build }) => get(`${ofBuild(project, build)}/evidence`, { scope: build.scope });

export function evidenceCard({ review, evidence, build: known }) {
  const load = async () => {
    const fetching = [evidence.catch(() => fetchEvidence(review)), known ?? getBuild(review.project, review.build)];
    const [found, build] = await Promise.all(fetching);
    return [
      h("h2", "Blind spots"),
      blindSpots(review, found),
      h("h2", "What really ran"),
      whatRan(review, found, build),
    ];
  };
  return lazily(load, "section.card.stack");
}

function blindSpots(review, evidence) {
  const touched = new Set(review.changes.flatMap(({ change }) => [change.node, ...change.path.map((hop) => hop.node)]));
  const groups = groupBy(evidence.blind_spots, (spot) => touched.has(spot.node));
  const [near, far] = [groups.get(true) ?? [], groups.get(false) ?? []];
  const line = (spot) => [named(spot.table), `: ${spot.reason}`];
  return [
    near.length
      ? h("p", "This code could not be followed, so it is taken to pass on all the personal data that it reads.")
      : h("p", "None on the routes shown here."),
    near.length && lines(near.map(line)),
    far.length &&
      h("p.quiet", "Elsewhere in the project: ", joined(distinct(far.map((spot) => spot.table)).map(named), 6), "."),
    h("p.hint", "Only columns that are marked as personal data are followed."),
  ];
}

function whatRan(review, evidence, build) {
  const changed = distinct(review.changes.map(({ change }) => change.node)).filter((id) => evidence.nodes[id]);
  const byState = groupBy(changed, (id) => capitalLabel(NODE_STATES, evidence.nodes[id].state));
  const none = "The upload has no run results, so nothing shows whether these tables were built.";
  const tables = ([state, ids]) => [
    state,
    joined(
      ids.map((id) => tableWords(id, evidence.nodes[id])),
      4,
    ),
  ];
  return [
    !evidence.runs.length && h("p", none),
    facts([
      ...(evidence.runs.length ? [...byState].map(tables) : []),
      evidence.runs.length && ["Data tests", testWords(evidence.nodes)],
      [
        "The gate",
        build.warn_only ? "Set to warn only, so it stops nobody" : capitalLabel(BUILD_STATUSES, build.status),
      ],
      ["Uploaded", moment(build.uploaded_at)],
      ["Version", [build.commit.branch, build.commit.revision?.slice(0, 10)].filter(Boolean).join(", ")],
    ]),
  ];
}

function tableWords(id, { rows_affected: rows }) {
  return [named(nodeName(id)), rows >= 0 && ` (${counted(rows, "row")} written)`];
}

function testWords(nodes) {
  const tests = Object.values(nodes).filter((node) => node.kind.endsWith("test"));
  const states = [...groupBy(tests, (test) => label(NODE_STATES, test.state))];
  return states.map(([state, some]) => `${number(some.length)} ${state}`).join(", ") || "The project has none";
}
