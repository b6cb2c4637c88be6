description: Code that gives a wrong result, crashes, hangs or loses data
prompt: >
  A wrong result, crash, hang or lost data: an inverted or incomplete condition, a wrong bound or
  variable, a null or empty value, a missing await or lock, a swallowed error, a leak, a needed
  step removed, a caller that is shown and now breaks.
kinds:
  logic: {title: Wrong logic, cwe: 670}
  boundary: {title: Wrong bound or index, cwe: 193}
  null-access: {title: Use of a missing value, cwe: 476}
  error-handling: {title: Mishandled error, cwe: 755}
  concurrency: {title: Race or dropped asynchronous work, cwe: 662}
  resource-leak: {title: Leaked resource, cwe: 772}
  data-loss: {title: Lost or inconsistent data, cwe: 664}
  broken-contract: {title: Broken caller or interface, cwe: 628}
