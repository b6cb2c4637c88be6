// A reporter for `node --test`: a RunEvent for each result, as a line of JSON.

// Half a surrogate pair, in a name or a message, would make the line unreadable.
const wellFormed = (value) => String(value ?? "").toWellFormed();
const line = (...fields) => `${JSON.stringify(fields.map(wellFormed))}\n`;

export default async function* report(events) {
  for await (const { type, data } of events) {
    if (type === "test:diagnostic" && /activity after the test ended/.test(data.message)) {
      yield line("unloadable", "", data.message);
    }
    if (type !== "test:pass" && type !== "test:fail") continue;
    // A file that declares no test, or that crashes, is reported as a test named after it.
    const isFile = /\.[cm]?[jt]sx?$/.test(data.name) && data.file?.endsWith(data.name);
    const name = `${data.file}: ${data.name}`;
    const { error, type: kind } = data.details ?? {};
    if (data.skip || data.todo || error?.failureType === "subtestsFailed") continue;
    if (type === "test:pass") {
      if (!isFile && kind !== "suite") yield line("passed", name);
    } else if (isFile) {
      yield line("unloadable", name);
    } else {
      const cause = error?.cause ?? error;
      const asserted = cause?.code === "ERR_ASSERTION" || cause?.name === "AssertionError";
      const message = `${cause?.name ?? "Error"}: ${cause?.message ?? cause}`;
      yield line(asserted ? "assertion" : "error", name, message, cause?.stack);
    }
  }
  yield line("end");
}
