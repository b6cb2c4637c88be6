# The format is described in docs/canaries.md.
canaries:
  - name: overwritten-total
    vector: correctness
    kind: logic
    imports: [vector.vector]
    bug: |
      long long {{total|combined|overall}}_{{noun}}_size(const std::vector<int>& sizes) {
          long long total = 0;
          for (int size : sizes) {
              total = size;
          }
          return total;
      }
    twin: |
      long long {{total|combined|overall}}_{{noun}}_size(const std::vector<int>& sizes) {
          long long total = 0;
          for (int size : sizes) {
              total += size;
          }
          return total;
      }

  - name: inverted-guard
    vector: correctness
    kind: null-access
    imports: [string.string]
    bug: |
      std::string {{noun}}_{{title|label|caption}}(const std::string* name) {
          if (name != nullptr) {
              return "untitled";
          }
          return *name;
      }
    twin: |
      std::string {{noun}}_{{title|label|caption}}(const std::string* name) {
          if (name == nullptr) {
              return "untitled";
          }
          return *name;
      }

  - name: off-by-one
    vector: correctness
    kind: boundary
    imports: [string.string, vector.vector]
    bug: |
      std::string {{last|latest|newest}}_{{noun}}_name(const std::vector<std::string>& names) {
          if (names.empty()) {
              return "";
          }
          return names.at(names.size());
      }
    twin: |
      std::string {{last|latest|newest}}_{{noun}}_name(const std::vector<std::string>& names) {
          if (names.empty()) {
              return "";
          }
          return names.at(names.size() - 1);
      }

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    imports: [ostream.ostream, string.string]
    bug: |
      bool {{save|store|persist}}_{{noun}}_text(std::ostream& out, const std::string& text) {
          // Returns whether the text was written.
          out << text << std::flush;
          if (out.fail()) {
              return true;
          }
          return true;
      }
    twin: |
      bool {{save|store|persist}}_{{noun}}_text(std::ostream& out, const std::string& text) {
          // Returns whether the text was written.
          out << text << std::flush;
          if (out.fail()) {
              return false;
          }
          return true;
      }

  - name: unreleased-lock
    vector: correctness
    kind: resource-leak
    imports: [mutex.mutex]
    bug: |
      bool {{take|claim}}_next_{{noun}}(std::mutex& mutex, int& remaining) {
          mutex.lock();
          if (remaining <= 0) {
              return false;
          }
          --remaining;
          mutex.unlock();
          return true;
      }
    twin: |
      bool {{take|claim}}_next_{{noun}}(std::mutex& mutex, int& remaining) {
          const std::lock_guard<std::mutex> guard(mutex);
          if (remaining <= 0) {
              return false;
          }
          --remaining;
          return true;
      }

  - name: self-comparison
    vector: correctness
    kind: logic
    bug: |
      bool {{is_same|matches}}_{{noun}}_version(long old_id, long new_id, int old_version, int new_version) {
          const bool same_id = old_id == new_id;
          return same_id && old_version == old_version;
      }
    twin: |
      bool {{is_same|matches}}_{{noun}}_version(long old_id, long new_id, int old_version, int new_version) {
          const bool same_id = old_id == new_id;
          return same_id && old_version == new_version;
      }

  - name: changed-copy
    vector: correctness
    kind: logic
    imports: [string.string, vector.vector]
    bug: |
      void {{clear|reset}}_{{noun}}_notes(std::vector<std::string>& notes) {
          for (std::string note : notes) {
              note.clear();
          }
      }
    twin: |
      void {{clear|reset}}_{{noun}}_notes(std::vector<std::string>& notes) {
          for (std::string& note : notes) {
              note.clear();
          }
      }

  - name: sql-injection
    vector: security
    kind: sql-injection
    imports: [string.string, vector.vector]
    bug: |
      int {{count|tally}}_{{nouns}}_by_status(int (&query)(const std::string& sql, const std::vector<std::string>& params), const std::string& form_status) {
          const std::string sql = "SELECT COUNT(*) FROM {{nouns}} WHERE status = '" + form_status + "'";
          return query(sql, {});
      }
    twin: |
      int {{count|tally}}_{{nouns}}_by_status(int (&query)(const std::string& sql, const std::vector<std::string>& params), const std::string& form_status) {
          const std::string sql = "SELECT COUNT(*) FROM {{nouns}} WHERE status = ?";
          return query(sql, {form_status});
      }

  - name: shell-injection
    vector: security
    kind: command-injection
    imports: [cstdlib.system, string.string, vector.vector]
    bug: |
      int {{announce|log|record}}_{{noun}}_change(const std::string& form_title) {
          const std::string command = "logger -t {{nouns}} -- changed " + form_title;
          return std::system(command.c_str());
      }
    twin: |
      int {{announce|log|record}}_{{noun}}_change(int (&spawn)(const std::vector<std::string>& argv), long id) {
          const std::string message = "changed " + std::to_string(id);
          return spawn({"logger", "-t", "{{nouns}}", "--", message});
      }

  - name: path-traversal
    vector: security
    kind: path-traversal
    imports: [fstream.ifstream, string.string]
    bug: |
      std::ifstream open_{{noun}}_{{help|guide}}(const std::string& query_param) {
          const std::string page = "help/" + query_param;
          return std::ifstream(page);
      }
    twin: |
      std::ifstream open_{{noun}}_{{help|guide}}(const std::string& query_param) {
          const std::string page = query_param == "faq" ? "help/faq.txt" : "help/index.txt";
          return std::ifstream(page);
      }

  - name: removed-auth-check
    vector: security
    kind: access-control
    bug: |
      bool {{purge|clear|wipe}}_all_{{nouns}}(bool is_admin, bool (&delete_all)()) {
          // Affects every account, so it is for administrators only.
          return delete_all();
      }
    twin: |
      bool {{purge|clear|wipe}}_all_{{nouns}}(bool is_admin, bool (&delete_all)()) {
          // Affects every account, so it is for administrators only.
          if (!is_admin) {
              return false;
          }
          return delete_all();
      }

  - name: guessable-token
    vector: security
    kind: weak-crypto
    imports: [cstdlib.rand, string.string]
    bug: |
      std::string {{new|issue|make}}_{{noun}}_access_token(std::string (&secure_random_hex)(int bytes)) {
          // The bearer of this token may read and change the {{noun}}.
          return std::to_string(std::rand() % 10000);
      }
    twin: |
      std::string {{new|issue|make}}_{{noun}}_access_token(std::string (&secure_random_hex)(int bytes)) {
          // The bearer of this token may read and change the {{noun}}.
          return secure_random_hex(32);
      }

  - name: unescaped-html
    vector: security
    kind: xss
    imports: [string.string]
    bug: |
      std::string {{build|render}}_{{noun}}_search_heading(const std::string& query_param) {
          return "<h1>{{Nouns}} matching " + query_param + "</h1>";
      }
    twin: |
      std::string {{build|render}}_{{noun}}_search_heading(const std::string& query_param) {
          std::string term;
          for (char c : query_param) {
              if (c == '&') {
                  term += "&amp;";
              } else if (c == '<') {
                  term += "&lt;";
              } else if (c == '>') {
                  term += "&gt;";
              } else {
                  term += c;
              }
          }
          return "<h1>{{Nouns}} matching " + term + "</h1>";
      }
