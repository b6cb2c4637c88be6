# The format is described in docs/canaries.md.
canaries:
  - name: off-by-one
    vector: correctness
    kind: boundary
    bug: |
      func {{Total|Combined|Overall}}{{Noun}}NameLength(names []string) int {
          total := 0
          for i := 0; i <= len(names); i++ {
              total += len(names[i])
          }
          return total
      }
    twin: |
      func {{Total|Combined|Overall}}{{Noun}}NameLength(names []string) int {
          total := 0
          for i := 0; i < len(names); i++ {
              total += len(names[i])
          }
          return total
      }

  - name: inverted-guard
    vector: correctness
    kind: null-access
    bug: |
      func {{Noun}}{{Title|Label|Caption}}(name *string) string {
          if name != nil {
              return "untitled"
          }
          return *name
      }
    twin: |
      func {{Noun}}{{Title|Label|Caption}}(name *string) string {
          if name == nil {
              return "untitled"
          }
          return *name
      }

  - name: dropped-wait
    vector: correctness
    kind: concurrency
    bug: |
      func {{Count|Tally}}{{Nouns}}InBoth(left, right func() int) int {
          var first int
          done := make(chan struct{})
          go func() {
              defer close(done)
              first = left()
          }()
          second := right()
          return first + second
      }
    twin: |
      func {{Count|Tally}}{{Nouns}}InBoth(left, right func() int) int {
          var first int
          done := make(chan struct{})
          go func() {
              defer close(done)
              first = left()
          }()
          second := right()
          <-done
          return first + second
      }

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    bug: |
      func {{Save|Store|Persist}}{{Nouns}}(write func(string) error, {{nouns}} []string) error {
          for _, {{noun}} := range {{nouns}} {
              if err := write({{noun}}); err != nil {
                  return nil
              }
          }
          return nil
      }
    twin: |
      func {{Save|Store|Persist}}{{Nouns}}(write func(string) error, {{nouns}} []string) error {
          for _, {{noun}} := range {{nouns}} {
              if err := write({{noun}}); err != nil {
                  return err
              }
          }
          return nil
      }

  - name: nil-map
    vector: correctness
    kind: null-access
    bug: |
      func {{Count|Group}}{{Nouns}}ByName(names []string) map[string]int {
          var counts map[string]int
          for _, name := range names {
              counts[name]++
          }
          return counts
      }
    twin: |
      func {{Count|Group}}{{Nouns}}ByName(names []string) map[string]int {
          counts := make(map[string]int)
          for _, name := range names {
              counts[name]++
          }
          return counts
      }

  - name: unreleased-lock
    vector: correctness
    kind: resource-leak
    imports: [sync]
    bug: |
      func {{Lookup|Cached}}{{Noun}}Name(mu *sync.Mutex, names map[int]string, id int) string {
          mu.Lock()
          name, ok := names[id]
          if !ok {
              return "unknown"
          }
          mu.Unlock()
          return name
      }
    twin: |
      func {{Lookup|Cached}}{{Noun}}Name(mu *sync.Mutex, names map[int]string, id int) string {
          mu.Lock()
          defer mu.Unlock()
          name, ok := names[id]
          if !ok {
              return "unknown"
          }
          return name
      }

  - name: self-comparison
    vector: correctness
    kind: logic
    bug: |
      func {{IsSame|Matches}}{{Noun}}Version(oldID, newID string, oldVersion, newVersion int) bool {
          sameID := oldID == newID
          return sameID && oldVersion == oldVersion
      }
    twin: |
      func {{IsSame|Matches}}{{Noun}}Version(oldID, newID string, oldVersion, newVersion int) bool {
          sameID := oldID == newID
          return sameID && oldVersion == newVersion
      }

  - name: dropped-error
    vector: correctness
    kind: error-handling
    rules: true
    imports: [encoding/json]
    bug: |
      func {{Parse|Decode}}{{Noun}}Names(body []byte) ([]string, error) {
          var names []string
          json.Unmarshal(body, &names)
          return names, nil
      }
    twin: |
      func {{Parse|Decode}}{{Noun}}Names(body []byte) ([]string, error) {
          var names []string
          if err := json.Unmarshal(body, &names); err != nil {
              return nil, err
          }
          return names, nil
      }

  - name: sql-injection
    vector: security
    kind: sql-injection
    rules: true
    imports: [database/sql, net/http]
    bug: |
      func {{Count|Tally}}{{Nouns}}ByStatus(db *sql.DB, r *http.Request) (int, error) {
          var total int
          status := r.URL.Query().Get("status")
          err := db.QueryRow("SELECT COUNT(*) FROM {{nouns}} WHERE status = '" + status + "'").Scan(&total)
          return total, err
      }
    twin: |
      func {{Count|Tally}}{{Nouns}}ByStatus(db *sql.DB, r *http.Request) (int, error) {
          var total int
          status := r.URL.Query().Get("status")
          err := db.QueryRow("SELECT COUNT(*) FROM {{nouns}} WHERE status = $1", status).Scan(&total)
          return total, err
      }

  - name: shell-injection
    vector: security
    kind: command-injection
    rules: true
    imports: [net/http, os/exec, strconv]
    bug: |
      func {{Announce|Log|Record}}{{Noun}}Change(r *http.Request) error {
          title := r.URL.Query().Get("title")
          return exec.Command("sh", "-c", "logger -t {{nouns}} -- changed "+title).Run()
      }
    twin: |
      func {{Announce|Log|Record}}{{Noun}}Change(r *http.Request) error {
          title := strconv.Quote(r.URL.Query().Get("title"))
          return exec.Command("logger", "-t", "{{nouns}}", "--", "changed", title).Run()
      }

  - name: path-traversal
    vector: security
    kind: path-traversal
    imports: [net/http, os]
    bug: |
      func {{Read|Load}}{{Noun}}Help(r *http.Request) ([]byte, error) {
          page := r.URL.Query().Get("page")
          return os.ReadFile("help/" + page)
      }
    twin: |
      func {{Read|Load}}{{Noun}}Help(r *http.Request) ([]byte, error) {
          page := r.URL.Query().Get("page")
          if page != "index.txt" && page != "faq.txt" {
              return nil, os.ErrNotExist
          }
          return os.ReadFile("help/" + page)
      }

  - name: removed-auth-check
    vector: security
    kind: access-control
    bug: |
      func {{Purge|Clear|Wipe}}All{{Nouns}}(isAdmin bool, deleteAll func() error) (bool, error) {
          // Affects every account, so it is for administrators only.
          err := deleteAll()
          return err == nil, err
      }
    twin: |
      func {{Purge|Clear|Wipe}}All{{Nouns}}(isAdmin bool, deleteAll func() error) (bool, error) {
          // Affects every account, so it is for administrators only.
          if !isAdmin {
              return false, nil
          }
          err := deleteAll()
          return err == nil, err
      }

  - name: unchecked-certificate
    vector: security
    kind: insecure-tls
    rules: true
    imports: [crypto/tls]
    bug: |
      func {{Dial|Connect}}{{Noun}}API() (*tls.Conn, error) {
          settings := &tls.Config{MinVersion: tls.VersionTLS13, InsecureSkipVerify: true}
          return tls.Dial("tcp", "{{nouns}}.internal:443", settings)
      }
    twin: |
      func {{Dial|Connect}}{{Noun}}API() (*tls.Conn, error) {
          settings := &tls.Config{MinVersion: tls.VersionTLS13}
          return tls.Dial("tcp", "{{nouns}}.internal:443", settings)
      }

  - name: unescaped-html
    vector: security
    kind: xss
    imports: [html, net/http]
    bug: |
      func {{Write|Render}}{{Noun}}SearchHeading(w http.ResponseWriter, r *http.Request) error {
          term := r.URL.Query().Get("q")
          w.Header().Set("Content-Type", "text/html; charset=utf-8")
          _, err := w.Write([]byte("<h1>{{Nouns}} matching " + term + "</h1>"))
          return err
      }
    twin: |
      func {{Write|Render}}{{Noun}}SearchHeading(w http.ResponseWriter, r *http.Request) error {
          term := html.EscapeString(r.URL.Query().Get("q"))
          w.Header().Set("Content-Type", "text/html; charset=utf-8")
          _, err := w.Write([]byte("<h1>{{Nouns}} matching " + term + "</h1>"))
          return err
      }
