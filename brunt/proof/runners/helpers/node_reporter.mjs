// A reporter for `node --test`: a line of JSON for each result.

// Half a surrogate pair, in a name or a message, would make the line unreadable.
const wellFormed = (key, value) => (key ? String(value ?? "").toWellFormed() : value);
const line = (event) => `${JSON.stringify(event, wellFormed)}\n`;

export default async function* report(events) {
  for await (const { type, data } of events) {
    if (type !== "test:pass" && type !== "test:fail") continue;
    // A file that declares no test, or that crashes, is reported as a test named after it.
    const isFile = /\.[cm]?[jt]sx?$/.test(data.name) && data.file?.endsWith(data.name);
    const name = `${data.file}: ${data.name}`;
    const { error, type: kind } = data.details ?? {};
    if (data.skip || data.todo || error?.failureType === "subtestsFailed") continue;
    if (type === "test:pass") {
      if (!isFile && kind !== "suite") yield line({ state: "passed", name });
    } else if (isFile) {
      yield line({ state: "unloadable", name });
    } else {
      const cause = error?.cause ?? error;
      const asserted = cause?.code === "ERR_ASSERTION" || cause?.name === "AssertionError";
      const message = `${cause?.name ?? "Error"}: ${cause?.message ?? cause}`;
      yield line({ state: asserted ? "assertion" : "error", name, message, trace: cause?.stack });
    }
  }
  yield line({ state: "end" });
}
