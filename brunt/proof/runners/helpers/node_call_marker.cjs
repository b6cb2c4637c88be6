// Loaded into every node process of a run. A call marker calls this, in any module system.

const { mkdirSync } = require("node:fs");
const mark = process.env.BRUNT_MARKER;
let marked = false;

process.bruntReached = () => {
  if (!marked) mkdirSync(mark, { recursive: true });
  marked = true;
};
Error.stackTraceLimit = 50;
