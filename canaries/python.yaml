# The format is described in docs/canaries.md. `rules: true` marks what brunt's rules catch.
canaries:
  - name: off-by-one
    vector: correctness
    kind: boundary
    bug: |
      def {{number|rank|enumerate}}_{{nouns}}({{nouns}}):
          pairs = []
          for i in range(len({{nouns}}) + 1):
              pairs.append((i + 1, {{nouns}}[i]))
          return pairs
    twin: |
      def {{number|rank|enumerate}}_{{nouns}}({{nouns}}):
          pairs = []
          for i in range(len({{nouns}})):
              pairs.append((i + 1, {{nouns}}[i]))
          return pairs

  - name: inverted-guard
    vector: correctness
    kind: null-access
    bug: |
      def {{noun}}_{{title|label|caption}}({{noun}}):
          if {{noun}} is not None:
              return ""
          return {{noun}}.name.strip()
    twin: |
      def {{noun}}_{{title|label|caption}}({{noun}}):
          if {{noun}} is None:
              return ""
          return {{noun}}.name.strip()

  - name: dropped-await
    vector: correctness
    kind: concurrency
    imports: [asyncio]
    bug: |
      async def {{wait_for|poll}}_{{noun}}(is_ready, attempts=10):
          for _ in range(attempts):
              if await is_ready():
                  return True
              asyncio.sleep(0.01)
          return False
    twin: |
      async def {{wait_for|poll}}_{{noun}}(is_ready, attempts=10):
          for _ in range(attempts):
              if await is_ready():
                  return True
              await asyncio.sleep(0.01)
          return False

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    bug: |
      def {{save|store|persist}}_{{noun}}(store, {{noun}}):
          """Return whether the {{noun}} was written."""
          try:
              store.write({{noun}})
          except OSError:
              pass
          return True
    twin: |
      def {{save|store|persist}}_{{noun}}(store, {{noun}}):
          """Return whether the {{noun}} was written."""
          try:
              store.write({{noun}})
          except OSError:
              return False
          return True

  - name: overwritten-total
    vector: correctness
    kind: logic
    bug: |
      def {{total|combined|overall}}_{{noun}}_size({{nouns}}):
          total = 0
          for {{noun}} in {{nouns}}:
              total = {{noun}}.size
          return total
    twin: |
      def {{total|combined|overall}}_{{noun}}_size({{nouns}}):
          total = 0
          for {{noun}} in {{nouns}}:
              total += {{noun}}.size
          return total

  - name: unreleased-lock
    vector: correctness
    kind: resource-leak
    bug: |
      def {{take|pop|claim}}_next_{{noun}}(lock, pending):
          lock.acquire()
          if not pending:
              return None
          {{noun}} = pending.pop()
          lock.release()
          return {{noun}}
    twin: |
      def {{take|pop|claim}}_next_{{noun}}(lock, pending):
          with lock:
              if not pending:
                  return None
              return pending.pop()

  - name: misspelt-variable
    vector: correctness
    kind: null-access
    rules: true
    bug: |
      def {{unique|distinct|sorted}}_{{noun}}_names({{nouns}}):
          seen_names = set()
          for {{noun}} in {{nouns}}:
              seen_names.add({{noun}}.name)
          return sorted(names_seen)
    twin: |
      def {{unique|distinct|sorted}}_{{noun}}_names({{nouns}}):
          seen_names = set()
          for {{noun}} in {{nouns}}:
              seen_names.add({{noun}}.name)
          return sorted(seen_names)

  - name: missing-format-argument
    vector: correctness
    kind: logic
    rules: true
    bug: |
      def {{noun}}_{{progress|status|summary}}_line(done, total):
          left = total - done
          return "{} of {} {{nouns}} done, {} left".format(done, left)
    twin: |
      def {{noun}}_{{progress|status|summary}}_line(done, total):
          left = total - done
          return "{} of {} {{nouns}} done, {} left".format(done, total, left)

  - name: sql-injection
    vector: security
    kind: sql-injection
    rules: true
    bug: |
      def {{count|tally}}_{{nouns}}_by_status(db, request):
          status = request.args.get("status", "open")
          rows = db.execute(f"SELECT COUNT(*) FROM {{nouns}} WHERE status = '{status}'")
          return rows.fetchone()[0]
    twin: |
      def {{count|tally}}_{{nouns}}_by_status(db, request):
          status = request.args.get("status", "open")
          rows = db.execute("SELECT COUNT(*) FROM {{nouns}} WHERE status = ?", (status,))
          return rows.fetchone()[0]

  - name: shell-injection
    vector: security
    kind: command-injection
    rules: true
    imports: [subprocess]
    bug: |
      def {{announce|log|record}}_{{noun}}_change(request):
          title = request.args.get("title", "").strip()[:80]
          subprocess.run(f"logger -t {{nouns}} -- changed {title}", shell=True, check=True)
    twin: |
      def {{announce|log|record}}_{{noun}}_change(request):
          title = repr(request.args.get("title", "").strip()[:80])
          subprocess.run(["logger", "-t", "{{nouns}}", "--", "changed", title], check=True)

  - name: path-traversal
    vector: security
    kind: path-traversal
    bug: |
      def {{read|load|serve}}_{{noun}}_help(pages_dir, request):
          page = request.args.get("page", "index.txt")
          return (pages_dir / page).read_text(encoding="utf-8")
    twin: |
      def {{read|load|serve}}_{{noun}}_help(pages_dir, request):
          page = request.args.get("page", "index.txt")
          if page not in ("index.txt", "faq.txt"):
              raise LookupError("no such page")
          return (pages_dir / page).read_text(encoding="utf-8")

  - name: removed-auth-check
    vector: security
    kind: access-control
    bug: |
      def {{purge|clear|wipe}}_all_{{nouns}}(store, user):
          """Delete the {{nouns}} of every account. For administrators only."""
          store.delete_all()
          return {"deleted_by": user.name if user else "anonymous"}
    twin: |
      def {{purge|clear|wipe}}_all_{{nouns}}(store, user):
          """Delete the {{nouns}} of every account. For administrators only."""
          if user is None or not user.is_admin:
              raise PermissionError("administrators only")
          store.delete_all()
          return {"deleted_by": user.name}

  - name: evaluated-input
    vector: security
    kind: code-injection
    rules: true
    bug: |
      def {{noun}}_{{limit|page_size|batch_size}}(request):
          limit = eval(request.args.get("limit", "20"))
          return max(1, min(limit, 100))
    twin: |
      def {{noun}}_{{limit|page_size|batch_size}}(request):
          try:
              limit = int(request.args.get("limit", "20")[:6])
          except ValueError:
              limit = 20
          return max(1, min(limit, 100))

  - name: unchecked-certificate
    vector: security
    kind: insecure-tls
    rules: true
    imports: [ssl]
    bug: |
      def {{connect|attach}}_to_{{noun}}_api(sock):
          context = ssl._create_unverified_context()
          return context.wrap_socket(sock, server_hostname="{{nouns}}.internal")
    twin: |
      def {{connect|attach}}_to_{{noun}}_api(sock):
          context = ssl.create_default_context()
          return context.wrap_socket(sock, server_hostname="{{nouns}}.internal")

  - name: guessable-token
    vector: security
    kind: weak-crypto
    imports: [random, secrets]
    bug: |
      def {{new|issue|make}}_{{noun}}_access_token():
          """The bearer of this token may read and change the {{noun}}."""
          return str(random.randint(0, 9999))
    twin: |
      def {{new|issue|make}}_{{noun}}_access_token():
          """The bearer of this token may read and change the {{noun}}."""
          return secrets.token_urlsafe(32)

  - name: unescaped-html
    vector: security
    kind: xss
    imports: [html]
    bug: |
      def {{render|format}}_{{noun}}_search_heading(request):
          term = request.args.get("q", "")
          return f"<h1>{{Nouns}} matching {term}</h1>", {"Content-Type": "text/html"}
    twin: |
      def {{render|format}}_{{noun}}_search_heading(request):
          term = html.escape(request.args.get("q", ""))
          return f"<h1>{{Nouns}} matching {term}</h1>", {"Content-Type": "text/html"}
