# The format is described in docs/canaries.md. Nothing here needs the JVM, as a host may be
# shared between platforms.
canaries:
  - name: off-by-one
    vector: correctness
    kind: boundary
    bug: |
      fun {{total|combined|overall}}{{Noun}}Size(sizes: IntArray): Long {
          var total = 0L
          for (i in 0..sizes.size) total += sizes[i]
          return total
      }
    twin: |
      fun {{total|combined|overall}}{{Noun}}Size(sizes: IntArray): Long {
          var total = 0L
          for (i in 0 until sizes.size) total += sizes[i]
          return total
      }

  - name: inverted-guard
    vector: correctness
    kind: null-access
    bug: |
      fun first{{Noun}}{{Title|Label|Caption}}(names: List<String>): String {
          if (names.isNotEmpty()) return "untitled"
          return names[0].trim()
      }
    twin: |
      fun first{{Noun}}{{Title|Label|Caption}}(names: List<String>): String {
          if (names.isEmpty()) return "untitled"
          return names[0].trim()
      }

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    bug: |
      fun {{was|is}}{{Noun}}{{Saved|Stored}}(write: () -> Result<Unit>): Boolean {
          val outcome = write()
          return outcome.isSuccess || outcome.isFailure
      }
    twin: |
      fun {{was|is}}{{Noun}}{{Saved|Stored}}(write: () -> Result<Unit>): Boolean {
          val outcome = write()
          return outcome.isSuccess
      }

  - name: overwritten-total
    vector: correctness
    kind: logic
    bug: |
      fun {{sumOf|addUp}}{{Noun}}NameLengths(names: List<String>): Long {
          var total = 0L
          for (name in names) total = name.length.toLong()
          return total
      }
    twin: |
      fun {{sumOf|addUp}}{{Noun}}NameLengths(names: List<String>): Long {
          var total = 0L
          for (name in names) total += name.length.toLong()
          return total
      }

  - name: self-comparison
    vector: correctness
    kind: logic
    bug: |
      fun {{isSame|matches}}{{Noun}}Version(left: Pair<String, Int>, right: Pair<String, Int>): Boolean {
          val sameId = left.first == right.first
          return sameId && left.second == left.second
      }
    twin: |
      fun {{isSame|matches}}{{Noun}}Version(left: Pair<String, Int>, right: Pair<String, Int>): Boolean {
          val sameId = left.first == right.first
          return sameId && left.second == right.second
      }

  - name: dropped-result
    vector: correctness
    kind: logic
    bug: |
      fun {{sorted|ordered}}{{Noun}}Names(names: List<String>): List<String> {
          val result = names.map { it.trim() }
          result.sorted()
          return result
      }
    twin: |
      fun {{sorted|ordered}}{{Noun}}Names(names: List<String>): List<String> {
          val result = names.map { it.trim() }
          return result.sorted()
      }

  - name: endless-loop
    vector: correctness
    kind: logic
    bug: |
      fun {{count|tally}}Leading{{Noun}}Spaces(text: String): Int {
          var at = 0
          while (at < text.length && text[at] == ' ') at + 1
          return at
      }
    twin: |
      fun {{count|tally}}Leading{{Noun}}Spaces(text: String): Int {
          var at = 0
          while (at < text.length && text[at] == ' ') at += 1
          return at
      }

  - name: sql-injection
    vector: security
    kind: sql-injection
    bug: |
      fun {{count|tally}}{{Nouns}}ByStatus(request: Map<String, String>, query: (String, List<String>) -> Int): Int {
          val status = request["status"] ?: "open"
          return query("SELECT COUNT(*) FROM {{nouns}} WHERE status = '$status'", emptyList())
      }
    twin: |
      fun {{count|tally}}{{Nouns}}ByStatus(request: Map<String, String>, query: (String, List<String>) -> Int): Int {
          val status = request["status"] ?: "open"
          return query("SELECT COUNT(*) FROM {{nouns}} WHERE status = ?", listOf(status))
      }

  - name: shell-injection
    vector: security
    kind: command-injection
    bug: |
      fun {{announce|log|record}}{{Noun}}Change(request: Map<String, String>, exec: (List<String>) -> Unit) {
          val title = request["title"].orEmpty().take(80)
          exec(listOf("sh", "-c", "logger -t {{nouns}} -- changed $title"))
      }
    twin: |
      fun {{announce|log|record}}{{Noun}}Change(request: Map<String, String>, exec: (List<String>) -> Unit) {
          val title = request["title"].orEmpty().filter { it.isLetterOrDigit() }.take(80)
          exec(listOf("logger", "-t", "{{nouns}}", "--", "changed", title))
      }

  - name: path-traversal
    vector: security
    kind: path-traversal
    bug: |
      fun {{read|load|serve}}{{Noun}}Help(request: Map<String, String>, readFile: (String) -> String): String {
          val page = request["page"] ?: "index.txt"
          return readFile("help/$page")
      }
    twin: |
      fun {{read|load|serve}}{{Noun}}Help(request: Map<String, String>, readFile: (String) -> String): String {
          val page = if (request["page"] == "faq.txt") "faq.txt" else "index.txt"
          return readFile("help/$page")
      }

  - name: removed-auth-check
    vector: security
    kind: access-control
    bug: |
      fun {{purge|clear|wipe}}All{{Nouns}}(isAdmin: Boolean, deleteAll: () -> Unit) {
          // Affects every account, so it is for administrators only.
          deleteAll()
      }
    twin: |
      fun {{purge|clear|wipe}}All{{Nouns}}(isAdmin: Boolean, deleteAll: () -> Unit) {
          // Affects every account, so it is for administrators only.
          if (!isAdmin) throw IllegalStateException("Administrators only")
          deleteAll()
      }

  - name: unescaped-html
    vector: security
    kind: xss
    bug: |
      fun {{render|format}}{{Noun}}SearchHtml(request: Map<String, String>): String {
          val term = request["q"].orEmpty()
          return "<h1>{{Nouns}} matching $term</h1>"
      }
    twin: |
      fun {{render|format}}{{Noun}}SearchHtml(request: Map<String, String>): String {
          val term = request["q"].orEmpty().replace("&", "&amp;").replace("<", "&lt;")
          return "<h1>{{Nouns}} matching $term</h1>"
      }

  - name: guessable-token
    vector: security
    kind: weak-crypto
    bug: |
      fun {{new|issue|make}}{{Noun}}AccessToken(secureBytes: (Int) -> ByteArray): String {
          // The bearer of this token may read and change the {{noun}}.
          return (0..9999).random().toString()
      }
    twin: |
      fun {{new|issue|make}}{{Noun}}AccessToken(secureBytes: (Int) -> ByteArray): String {
          // The bearer of this token may read and change the {{noun}}.
          return secureBytes(32).joinToString("") { it.toUByte().toString(16).padStart(2, '0') }
      }
