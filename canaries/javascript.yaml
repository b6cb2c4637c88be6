# For JavaScript and TypeScript. The format is described in docs/canaries.md.
canaries:
  - name: off-by-one
    vector: correctness
    kind: boundary
    bug: |
      function {{list|collect|get}}{{Noun}}Names({{nouns}}{{: Record<"name", string>[]}}) {
        const names{{: string[]}} = [];
        for (let i = 0; i <= {{nouns}}.length; i++) {
          names.push({{nouns}}[i].name);
        }
        return names;
      }
    twin: |
      function {{list|collect|get}}{{Noun}}Names({{nouns}}{{: Record<"name", string>[]}}) {
        const names{{: string[]}} = [];
        for (let i = 0; i < {{nouns}}.length; i++) {
          names.push({{nouns}}[i].name);
        }
        return names;
      }

  - name: inverted-guard
    vector: correctness
    kind: null-access
    bug: |
      function {{noun}}{{Title|Label|Caption}}({{noun}}{{: any}}) {
        if ({{noun}}) {
          return "";
        }
        return {{noun}}.name;
      }
    twin: |
      function {{noun}}{{Title|Label|Caption}}({{noun}}{{: any}}) {
        if (!{{noun}}) {
          return "";
        }
        return {{noun}}.name;
      }

  - name: dropped-await
    vector: correctness
    kind: concurrency
    bug: |
      async function {{read|parse|get}}{{Noun}}Count(response{{: Response}}) {
        if (!response.ok) {
          throw new Error(`Request failed with status ${response.status}`);
        }
        const body{{: any}} = response.json();
        return body.count;
      }
    twin: |
      async function {{read|parse|get}}{{Noun}}Count(response{{: Response}}) {
        if (!response.ok) {
          throw new Error(`Request failed with status ${response.status}`);
        }
        const body{{: any}} = await response.json();
        return body.count;
      }

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    bug: |
      async function {{save|store|persist}}{{Noun}}(store{{: any}}, {{noun}}{{: unknown}}) {
        try {
          await store.write({{noun}});
        } catch (error) {
          return { saved: true };
        }
        return { saved: true };
      }
    twin: |
      async function {{save|store|persist}}{{Noun}}(store{{: any}}, {{noun}}{{: unknown}}) {
        try {
          await store.write({{noun}});
        } catch (error) {
          return { saved: false, error };
        }
        return { saved: true };
      }

  - name: overwritten-total
    vector: correctness
    kind: logic
    bug: |
      function {{total|combined|overall}}{{Noun}}Size({{nouns}}{{: Record<"size", number>[]}}) {
        let total = 0;
        for (const {{noun}} of {{nouns}}) {
          total = {{noun}}.size;
        }
        return total;
      }
    twin: |
      function {{total|combined|overall}}{{Noun}}Size({{nouns}}{{: Record<"size", number>[]}}) {
        let total = 0;
        for (const {{noun}} of {{nouns}}) {
          total += {{noun}}.size;
        }
        return total;
      }

  - name: comparison-with-nan
    vector: correctness
    kind: logic
    bug: |
      function {{parse|read}}{{Noun}}Weight(text{{: string}}, fallback{{: number}}) {
        const weight = Number.parseFloat(text);
        if (weight === NaN) {
          return fallback;
        }
        return weight;
      }
    twin: |
      function {{parse|read}}{{Noun}}Weight(text{{: string}}, fallback{{: number}}) {
        const weight = Number.parseFloat(text);
        if (!Number.isFinite(weight)) {
          return fallback;
        }
        return weight;
      }

  - name: self-comparison
    vector: correctness
    kind: logic
    bug: |
      function {{isSame|matches}}{{Noun}}Version(left{{: any}}, right{{: any}}) {
        const sameId = left.id === right.id;
        return sameId && left.version === left.version;
      }
    twin: |
      function {{isSame|matches}}{{Noun}}Version(left{{: any}}, right{{: any}}) {
        const sameId = left.id === right.id;
        return sameId && left.version === right.version;
      }

  - name: forgotten-request
    vector: correctness
    kind: concurrency
    rules: true
    bug: |
      async function {{refresh|reindex|rebuild}}{{Nouns}}(endpoint{{: URL}}) {
        fetch(endpoint, { method: "POST" });
        return { succeeded: true };
      }
    twin: |
      async function {{refresh|reindex|rebuild}}{{Nouns}}(endpoint{{: URL}}) {
        const response = await fetch(endpoint, { method: "POST" });
        return { succeeded: response.ok };
      }

  - name: sql-injection
    vector: security
    kind: sql-injection
    rules: true
    bug: |
      function {{count|tally}}{{Nouns}}ByStatus(db{{: any}}, req{{: any}}) {
        const status = String(req.query.status);
        return db.query(`SELECT COUNT(*) FROM {{nouns}} WHERE status = '${status}'`);
      }
    twin: |
      function {{count|tally}}{{Nouns}}ByStatus(db{{: any}}, req{{: any}}) {
        const status = String(req.query.status);
        return db.query("SELECT COUNT(*) FROM {{nouns}} WHERE status = $1", [status]);
      }

  - name: shell-injection
    vector: security
    kind: command-injection
    rules: true
    imports: ["node:child_process.execSync", "node:child_process.execFileSync"]
    bug: |
      function {{announce|log|record}}{{Noun}}Change(req{{: any}}) {
        const title = String(req.query.title).slice(0, 80);
        execSync(`logger -t {{nouns}} -- changed ${title}`);
      }
    twin: |
      function {{announce|log|record}}{{Noun}}Change(req{{: any}}) {
        const title = JSON.stringify(String(req.query.title).slice(0, 80));
        execFileSync("logger", ["-t", "{{nouns}}", "--", "changed", title]);
      }

  - name: path-traversal
    vector: security
    kind: path-traversal
    imports: ["node:fs.readFileSync"]
    bug: |
      function {{read|load|serve}}{{Noun}}Help(req{{: any}}) {
        const page = String(req.query.page);
        return readFileSync(`help/${page}`, "utf8");
      }
    twin: |
      function {{read|load|serve}}{{Noun}}Help(req{{: any}}) {
        const page = req.query.page === "faq.txt" ? "help/faq.txt" : "help/index.txt";
        return readFileSync(page, "utf8");
      }

  - name: removed-auth-check
    vector: security
    kind: access-control
    bug: |
      async function {{purge|clear|wipe}}All{{Nouns}}(store{{: any}}, user{{: any}}) {
        // Affects every account, so it is for administrators only.
        await store.deleteAll();
        return { deletedBy: user ? user.name : "anonymous" };
      }
    twin: |
      async function {{purge|clear|wipe}}All{{Nouns}}(store{{: any}}, user{{: any}}) {
        // Affects every account, so it is for administrators only.
        if (!user || user.isAdmin !== true) {
          throw new Error("Administrators only");
        }
        await store.deleteAll();
        return { deletedBy: user.name };
      }

  - name: evaluated-input
    vector: security
    kind: code-injection
    rules: true
    bug: |
      function {{noun}}{{Limit|PageSize|BatchSize}}(req{{: any}}) {
        const limit = eval(req.query.limit) || 20;
        return Math.max(1, Math.min(limit, 100));
      }
    twin: |
      function {{noun}}{{Limit|PageSize|BatchSize}}(req{{: any}}) {
        const limit = Number.parseInt(req.query.limit, 10) || 20;
        return Math.max(1, Math.min(limit, 100));
      }

  - name: unchecked-certificate
    vector: security
    kind: insecure-tls
    rules: true
    bug: |
      function {{noun}}{{Api|Service}}TlsOptions(ca{{: string}}) {
        const host = "{{nouns}}.internal";
        return { host, port: 443, ca, rejectUnauthorized: false };
      }
    twin: |
      function {{noun}}{{Api|Service}}TlsOptions(ca{{: string}}) {
        const host = "{{nouns}}.internal";
        return { host, port: 443, ca, rejectUnauthorized: true };
      }

  - name: guessable-token
    vector: security
    kind: weak-crypto
    bug: |
      function {{new|issue|make}}{{Noun}}AccessToken() {
        // The bearer of this token may read and change the {{noun}}.
        return String(Math.floor(Math.random() * 10000));
      }
    twin: |
      function {{new|issue|make}}{{Noun}}AccessToken() {
        // The bearer of this token may read and change the {{noun}}.
        return globalThis.crypto.randomUUID();
      }

  - name: unescaped-html
    vector: security
    kind: xss
    bug: |
      function {{show|render}}{{Noun}}SearchHeading(heading{{: HTMLElement}}, url{{: URL}}) {
        const term = url.searchParams.get("q") || "";
        heading.innerHTML = `{{Nouns}} matching ${term}`;
      }
    twin: |
      function {{show|render}}{{Noun}}SearchHeading(heading{{: HTMLElement}}, url{{: URL}}) {
        const term = url.searchParams.get("q") || "";
        heading.textContent = `{{Nouns}} matching ${term}`;
      }
