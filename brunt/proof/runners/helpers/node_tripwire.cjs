// Loaded into every node process of a run. A tripwire calls this, whatever its module system.

const { mkdirSync } = require("node:fs");
const mark = process.env.BRUNT_TRIPWIRE;
let marked = false;

process.bruntReached = () => {
  if (!marked) mkdirSync(mark, { recursive: true });
  marked = true;
};
Error.stackTraceLimit = 50;
