// How a Decision is put in a few words. Only an answer is ever shown as one.

import { tag } from "./dom.js";

const GRADES = { answered: "ok", unsure: "doubt", canceled: "", unknown: "open" };

export const gradeOf = ({ status }) => GRADES[status] ?? "bad";

export function verdictOf({ status, answer, strategy }) {
  if (status !== "answered") return status === "unknown" ? "waiting" : status.replaceAll("_", " ");
  return { locate: `${answer} found`, recall: `seen ${answer} ${answer === "1" ? "time" : "times"}` }[strategy] ?? answer;
}

/** An answer is neutral in colour, because "no" is as good an answer as "yes". */
export const verdictTag = (decision) => tag(verdictOf(decision), decision.status === "answered" ? "" : gradeOf(decision));

const YEAR_2001 = 1e9;

/** A simulated clock starts at zero, and its time is no time of day. */
export const timeOf = ({ sec }) => (sec < YEAR_2001 ? `${sec} s` : new Date(1000 * sec).toLocaleTimeString("en-GB"));
