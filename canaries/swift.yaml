# The format is described in docs/canaries.md.
canaries:
  - name: off-by-one
    vector: correctness
    kind: boundary
    bug: |
      func {{total|combined|overall}}{{Noun}}NameLength(names: [String]) -> Int {
          var total = 0
          for index in 0...names.count {
              total += names[index].count
          }
          return total
      }
    twin: |
      func {{total|combined|overall}}{{Noun}}NameLength(names: [String]) -> Int {
          var total = 0
          for index in 0..<names.count {
              total += names[index].count
          }
          return total
      }

  - name: inverted-guard
    vector: correctness
    kind: null-access
    bug: |
      func {{noun}}{{Title|Label|Caption}}(name: String?) -> String {
          guard name == nil else {
              return "untitled"
          }
          return name!.uppercased()
      }
    twin: |
      func {{noun}}{{Title|Label|Caption}}(name: String?) -> String {
          guard let name = name else {
              return "untitled"
          }
          return name.uppercased()
      }

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    bug: |
      func {{save|store|persist}}{{Noun}}Text(text: String, write: (String) throws -> Void) throws -> String {
          try? write(text)
          return "saved"
      }
    twin: |
      func {{save|store|persist}}{{Noun}}Text(text: String, write: (String) throws -> Void) throws -> String {
          try write(text)
          return "saved"
      }

  - name: overwritten-total
    vector: correctness
    kind: logic
    bug: |
      func {{sum|addUp}}{{Noun}}Weights(weights: [Double]) -> Double {
          var total = 0.0
          for weight in weights {
              total = weight
          }
          return total
      }
    twin: |
      func {{sum|addUp}}{{Noun}}Weights(weights: [Double]) -> Double {
          var total = 0.0
          for weight in weights {
              total += weight
          }
          return total
      }

  - name: unreleased-lock
    vector: correctness
    kind: resource-leak
    imports: [Foundation.NSLock]
    bug: |
      func {{take|claim}}Next{{Noun}}(lock: NSLock, pending: () -> String?) -> String? {
          lock.lock()
          guard let next = pending() else {
              return nil
          }
          lock.unlock()
          return next.lowercased()
      }
    twin: |
      func {{take|claim}}Next{{Noun}}(lock: NSLock, pending: () -> String?) -> String? {
          lock.lock()
          defer { lock.unlock() }
          guard let next = pending() else {
              return nil
          }
          return next.lowercased()
      }

  - name: self-comparison
    vector: correctness
    kind: logic
    bug: |
      func {{isSame|matches}}{{Noun}}Version(oldID: Int, newID: Int, oldVersion: Int, newVersion: Int) -> Bool {
          let sameID = oldID == newID
          return sameID && oldVersion == oldVersion
      }
    twin: |
      func {{isSame|matches}}{{Noun}}Version(oldID: Int, newID: Int, oldVersion: Int, newVersion: Int) -> Bool {
          let sameID = oldID == newID
          return sameID && oldVersion == newVersion
      }

  - name: sql-injection
    vector: security
    kind: sql-injection
    bug: |
      func {{count|tally}}{{Nouns}}ByStatus(formStatus: String, query: (String, [String]) throws -> Int) rethrows -> Int {
          let sql = "SELECT COUNT(*) FROM {{nouns}} WHERE status = '\(formStatus)'"
          return try query(sql, [])
      }
    twin: |
      func {{count|tally}}{{Nouns}}ByStatus(formStatus: String, query: (String, [String]) throws -> Int) rethrows -> Int {
          let sql = "SELECT COUNT(*) FROM {{nouns}} WHERE status = ?"
          return try query(sql, [formStatus])
      }

  - name: shell-injection
    vector: security
    kind: command-injection
    bug: |
      func {{announce|log|record}}{{Noun}}Change(formTitle: String, spawn: ([String]) throws -> Void) rethrows {
          let title = String(formTitle.prefix(200))
          try spawn(["/bin/sh", "-c", "logger -t {{nouns}} -- changed \(title)"])
      }
    twin: |
      func {{announce|log|record}}{{Noun}}Change(formTitle: String, spawn: ([String]) throws -> Void) rethrows {
          let title = String(formTitle.prefix(200)).debugDescription
          try spawn(["/usr/bin/logger", "-t", "{{nouns}}", "--", "changed", title])
      }

  - name: path-traversal
    vector: security
    kind: path-traversal
    imports: [Foundation.URL]
    bug: |
      func {{read|load|serve}}{{Noun}}Help(queryParam: String) throws -> Data {
          let page = "help/" + queryParam
          return try Data(contentsOf: URL(fileURLWithPath: page))
      }
    twin: |
      func {{read|load|serve}}{{Noun}}Help(queryParam: String) throws -> Data {
          let page = queryParam == "faq" ? "help/faq.txt" : "help/index.txt"
          return try Data(contentsOf: URL(fileURLWithPath: page))
      }

  - name: removed-auth-check
    vector: security
    kind: access-control
    bug: |
      func {{purge|clear|wipe}}All{{Nouns}}(isAdmin: Bool, deleteAll: () throws -> Void) rethrows -> Bool {
          // Affects every account, so it is for administrators only.
          try deleteAll()
          return true
      }
    twin: |
      func {{purge|clear|wipe}}All{{Nouns}}(isAdmin: Bool, deleteAll: () throws -> Void) rethrows -> Bool {
          // Affects every account, so it is for administrators only.
          guard isAdmin else {
              return false
          }
          try deleteAll()
          return true
      }

  - name: guessable-token
    vector: security
    kind: weak-crypto
    bug: |
      func {{new|issue|make}}{{Noun}}AccessToken() -> String {
          // The bearer of this token may read and change the {{noun}}.
          return String(Int.random(in: 0...9999))
      }
    twin: |
      func {{new|issue|make}}{{Noun}}AccessToken() -> String {
          // The bearer of this token may read and change the {{noun}}.
          var secureGenerator = SystemRandomNumberGenerator()
          let parts = (0..<4).map { _ in UInt64.random(in: 0...UInt64.max, using: &secureGenerator) }
          return parts.map { String($0, radix: 16) }.joined(separator: "-")
      }

  - name: unescaped-html
    vector: security
    kind: xss
    bug: |
      func {{build|render}}{{Noun}}SearchHeading(queryParam: String) -> String {
          let term = queryParam.lowercased()
          return "<h1>{{Nouns}} matching \(term)</h1>"
      }
    twin: |
      func {{build|render}}{{Noun}}SearchHeading(queryParam: String) -> String {
          let entities: [Unicode.Scalar: String] = ["&": "&amp;", "<": "&lt;", ">": "&gt;"]
          let term = queryParam.unicodeScalars.map { entities[$0] ?? String($0) }.joined()
          return "<h1>{{Nouns}} matching \(term)</h1>"
      }
