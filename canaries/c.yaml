# The format is described in docs/canaries.md.
canaries:
  - name: overwritten-total
    vector: correctness
    kind: logic
    imports: [stddef.h.size_t, stdint.h.SIZE_MAX]
    bug: |
      size_t {{total|combined|overall}}_{{noun}}_size(const size_t *sizes, size_t count)
      {
          size_t total = 0;
          for (size_t i = 0; i < count; i++) {
              total = sizes[i];
          }
          return total;
      }
    twin: |
      size_t {{total|combined|overall}}_{{noun}}_size(const size_t *sizes, size_t count)
      {
          size_t total = 0;
          for (size_t i = 0; i < count; i++) {
              if (sizes[i] > SIZE_MAX - total) {
                  return SIZE_MAX;
              }
              total += sizes[i];
          }
          return total;
      }

  - name: inverted-guard
    vector: correctness
    kind: null-access
    bug: |
      const char *{{noun}}_{{title|label|caption}}(const char *name)
      {
          if (name || name[0] == '\0') {
              return "untitled";
          }
          return name;
      }
    twin: |
      const char *{{noun}}_{{title|label|caption}}(const char *name)
      {
          if (!name || name[0] == '\0') {
              return "untitled";
          }
          return name;
      }

  - name: off-by-one
    vector: correctness
    kind: boundary
    bug: |
      int is_valid_{{noun}}_{{month|period}}(int month)
      {
          /* January is 1 and December is 12. */
          return month >= 1 && month < 12;
      }
    twin: |
      int is_valid_{{noun}}_{{month|period}}(int month)
      {
          /* January is 1 and December is 12. */
          return month >= 1 && month <= 12;
      }

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    imports: [stdio.h.FILE]
    bug: |
      int {{save|store|persist}}_{{noun}}_text(FILE *out, const char *text)
      {
          /* Returns 0 once the text is written, and -1 on failure. */
          if (fputs(text, out) == EOF || fflush(out) == EOF) {
              return 0;
          }
          return 0;
      }
    twin: |
      int {{save|store|persist}}_{{noun}}_text(FILE *out, const char *text)
      {
          /* Returns 0 once the text is written, and -1 on failure. */
          if (fputs(text, out) == EOF || fflush(out) == EOF) {
              return -1;
          }
          return 0;
      }

  - name: unreleased-lock
    vector: correctness
    kind: resource-leak
    bug: |
      int {{take|claim}}_next_{{noun}}(void (*lock)(void), void (*unlock)(void), int *remaining)
      {
          lock();
          if (*remaining <= 0) {
              return 0;
          }
          *remaining -= 1;
          unlock();
          return 1;
      }
    twin: |
      int {{take|claim}}_next_{{noun}}(void (*lock)(void), void (*unlock)(void), int *remaining)
      {
          lock();
          if (*remaining <= 0) {
              unlock();
              return 0;
          }
          *remaining -= 1;
          unlock();
          return 1;
      }

  - name: self-comparison
    vector: correctness
    kind: logic
    bug: |
      int {{is_same|matches}}_{{noun}}_version(long old_id, long new_id, int old_version, int new_version)
      {
          int same_id = old_id == new_id;
          return same_id && old_version == old_version;
      }
    twin: |
      int {{is_same|matches}}_{{noun}}_version(long old_id, long new_id, int old_version, int new_version)
      {
          int same_id = old_id == new_id;
          return same_id && old_version == new_version;
      }

  - name: sql-injection
    vector: security
    kind: sql-injection
    imports: [stdio.h.snprintf]
    bug: |
      int {{count|tally}}_{{nouns}}_by_status(int (*query)(const char *sql, const char *param), const char *form_status)
      {
          char sql[256];
          int length = snprintf(sql, sizeof sql, "SELECT COUNT(*) FROM {{nouns}} WHERE status = '%s'", form_status);
          if (length < 0 || length >= (int)sizeof sql) {
              return -1;
          }
          return query(sql, NULL);
      }
    twin: |
      int {{count|tally}}_{{nouns}}_by_status(int (*query)(const char *sql, const char *param), const char *form_status)
      {
          const char *sql = "SELECT COUNT(*) FROM {{nouns}} WHERE status = ?";
          return query(sql, form_status);
      }

  - name: shell-injection
    vector: security
    kind: command-injection
    imports: [stdio.h.snprintf, stdlib.h.system]
    bug: |
      int {{announce|log|record}}_{{noun}}_change(const char *form_title)
      {
          char command[256];
          int length = snprintf(command, sizeof command, "logger -t {{nouns}} -- changed %s", form_title);
          if (length < 0 || length >= (int)sizeof command) {
              return -1;
          }
          return system(command);
      }
    twin: |
      int {{announce|log|record}}_{{noun}}_change(int (*spawn)(const char *const argv[]), int is_new)
      {
          const char *const argv[] = {"logger", "-t", "{{nouns}}", "--", is_new ? "added" : "changed", 0};
          return spawn(argv);
      }

  - name: path-traversal
    vector: security
    kind: path-traversal
    imports: [stdio.h.FILE, string.h.strcmp]
    bug: |
      FILE *open_{{noun}}_{{help|guide}}(const char *query_param)
      {
          char path[256];
          int length = snprintf(path, sizeof path, "help/%s", query_param);
          if (length < 0 || length >= (int)sizeof path) {
              return NULL;
          }
          return fopen(path, "r");
      }
    twin: |
      FILE *open_{{noun}}_{{help|guide}}(const char *query_param)
      {
          int wants_faq = query_param && strcmp(query_param, "faq") == 0;
          return fopen(wants_faq ? "help/faq.txt" : "help/index.txt", "r");
      }

  - name: removed-auth-check
    vector: security
    kind: access-control
    bug: |
      int {{purge|clear|wipe}}_all_{{nouns}}(int is_admin, int (*delete_all)(void))
      {
          /* Affects every account, so it is for administrators only. */
          return delete_all();
      }
    twin: |
      int {{purge|clear|wipe}}_all_{{nouns}}(int is_admin, int (*delete_all)(void))
      {
          /* Affects every account, so it is for administrators only. */
          if (!is_admin) {
              return -1;
          }
          return delete_all();
      }

  - name: guessable-token
    vector: security
    kind: weak-crypto
    imports: [stddef.h.size_t, stdlib.h.rand]
    bug: |
      int {{new|issue|make}}_{{noun}}_access_token(void)
      {
          /* The bearer of this token may read and change the {{noun}}. */
          return rand() % 10000;
      }
    twin: |
      int {{new|issue|make}}_{{noun}}_access_token(unsigned char (*token)[32], int (*secure_bytes)(void *, size_t))
      {
          /* The bearer of this token may read and change the {{noun}}. */
          return secure_bytes(*token, sizeof *token);
      }

  - name: unescaped-html
    vector: security
    kind: xss
    imports: [stdio.h.FILE]
    bug: |
      int {{write|render}}_{{noun}}_search_heading(FILE *response, const char *query_param)
      {
          if (fputs("Content-Type: text/html; charset=utf-8\r\n\r\n", response) == EOF) {
              return -1;
          }
          return fprintf(response, "<h1>{{Nouns}} matching %s</h1>", query_param) < 0 ? -1 : 0;
      }
    twin: |
      int {{write|render}}_{{noun}}_search_heading(FILE *response, unsigned matches)
      {
          if (fputs("Content-Type: text/html; charset=utf-8\r\n\r\n", response) == EOF) {
              return -1;
          }
          return fprintf(response, "<h1>{{Nouns}} found: %u</h1>", matches) < 0 ? -1 : 0;
      }
