# The format is described in docs/canaries.md.
canaries:
  - name: off-by-one
    vector: correctness
    kind: boundary
    bug: |
      pub fn {{number|rank|label}}_{{nouns}}(names: &[String]) -> Vec<String> {
          (0..=names.len())
              .map(|i| format!("{}. {}", i + 1, names[i]))
              .collect()
      }
    twin: |
      pub fn {{number|rank|label}}_{{nouns}}(names: &[String]) -> Vec<String> {
          (0..names.len())
              .map(|i| format!("{}. {}", i + 1, names[i]))
              .collect()
      }

  - name: inverted-guard
    vector: correctness
    kind: null-access
    bug: |
      pub fn first_{{noun}}_{{title|label|caption}}(names: &[String]) -> &str {
          if !names.is_empty() {
              return "untitled";
          }
          names[0].trim()
      }
    twin: |
      pub fn first_{{noun}}_{{title|label|caption}}(names: &[String]) -> &str {
          if names.is_empty() {
              return "untitled";
          }
          names[0].trim()
      }

  - name: dropped-await
    vector: correctness
    kind: concurrency
    rules: true
    bug: |
      pub async fn {{buffer|stage}}_{{nouns}}(out: &mut Vec<u8>, lines: &[&str]) {
          async fn append_line(out: &mut Vec<u8>, line: &str) {
              out.extend_from_slice(line.as_bytes());
              out.push(b'\n');
          }
          for line in lines {
              append_line(out, line);
          }
      }
    twin: |
      pub async fn {{buffer|stage}}_{{nouns}}(out: &mut Vec<u8>, lines: &[&str]) {
          async fn append_line(out: &mut Vec<u8>, line: &str) {
              out.extend_from_slice(line.as_bytes());
              out.push(b'\n');
          }
          for line in lines {
              append_line(out, line).await;
          }
      }

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    bug: |
      pub fn {{save|store|persist}}_{{noun}}(out: &mut impl std::io::Write, body: &[u8]) -> std::io::Result<()> {
          if out.write_all(body).is_err() {
              return Ok(());
          }
          out.flush()
      }
    twin: |
      pub fn {{save|store|persist}}_{{noun}}(out: &mut impl std::io::Write, body: &[u8]) -> std::io::Result<()> {
          out.write_all(body)?;
          out.flush()
      }

  - name: overwritten-total
    vector: correctness
    kind: logic
    bug: |
      pub fn {{total|combined|overall}}_{{noun}}_weight(weights: &[f64]) -> f64 {
          let mut total = 0.0;
          for weight in weights {
              total = *weight;
          }
          total
      }
    twin: |
      pub fn {{total|combined|overall}}_{{noun}}_weight(weights: &[f64]) -> f64 {
          let mut total = 0.0;
          for weight in weights {
              total += *weight;
          }
          total
      }

  - name: double-lock
    vector: correctness
    kind: concurrency
    bug: |
      pub fn {{queue|enqueue}}_{{noun}}(pending: &std::sync::Mutex<Vec<u64>>, id: u64) -> Option<usize> {
          let mut ids = pending.lock().ok()?;
          ids.push(id);
          let waiting = pending.lock().ok()?.len();
          Some(waiting)
      }
    twin: |
      pub fn {{queue|enqueue}}_{{noun}}(pending: &std::sync::Mutex<Vec<u64>>, id: u64) -> Option<usize> {
          let mut ids = pending.lock().ok()?;
          ids.push(id);
          let waiting = ids.len();
          Some(waiting)
      }

  - name: self-comparison
    vector: correctness
    kind: logic
    bug: |
      pub fn {{is_same|matches}}_{{noun}}_version(left: (u64, u32), right: (u64, u32)) -> bool {
          let same_id = left.0 == right.0;
          same_id && left.1 == left.1
      }
    twin: |
      pub fn {{is_same|matches}}_{{noun}}_version(left: (u64, u32), right: (u64, u32)) -> bool {
          let same_id = left.0 == right.0;
          same_id && left.1 == right.1
      }

  - name: sql-injection
    vector: security
    kind: sql-injection
    rules: true
    bug: |
      pub fn {{count|tally}}_{{nouns}}_by_status<T>(query: impl Fn(&str, &[&str]) -> T, form_status: &str) -> T {
          let statement = format!("SELECT COUNT(*) FROM {{nouns}} WHERE status = '{}'", form_status);
          query(&statement, &[])
      }
    twin: |
      pub fn {{count|tally}}_{{nouns}}_by_status<T>(query: impl Fn(&str, &[&str]) -> T, form_status: &str) -> T {
          let statement = "SELECT COUNT(*) FROM {{nouns}} WHERE status = $1";
          query(statement, &[form_status])
      }

  - name: shell-injection
    vector: security
    kind: command-injection
    rules: true
    bug: |
      pub fn {{announce|log|record}}_{{noun}}_change(form_title: &str) -> std::io::Result<bool> {
          let status = std::process::Command::new("sh")
              .arg("-c")
              .arg(format!("logger -t {{nouns}} -- changed {}", form_title))
              .status()?;
          Ok(status.success())
      }
    twin: |
      pub fn {{announce|log|record}}_{{noun}}_change(form_title: &str) -> std::io::Result<bool> {
          let status = std::process::Command::new("logger")
              .args(["-t", "{{nouns}}", "--"])
              .arg(format!("changed {:?}", form_title))
              .status()?;
          Ok(status.success())
      }

  - name: path-traversal
    vector: security
    kind: path-traversal
    bug: |
      pub fn {{read|load|serve}}_{{noun}}_help(request_url: &str) -> std::io::Result<String> {
          let page = request_url.trim_start_matches("/help/");
          std::fs::read_to_string(std::path::Path::new("help").join(page))
      }
    twin: |
      pub fn {{read|load|serve}}_{{noun}}_help(request_url: &str) -> std::io::Result<String> {
          let page = request_url.trim_start_matches("/help/");
          if page != "index.txt" && page != "faq.txt" {
              return Err(std::io::ErrorKind::NotFound.into());
          }
          std::fs::read_to_string(std::path::Path::new("help").join(page))
      }

  - name: removed-auth-check
    vector: security
    kind: access-control
    bug: |
      pub fn {{purge|clear|wipe}}_all_{{nouns}}<T>({{nouns}}: &mut Vec<T>, is_admin: bool) -> bool {
          // Affects every account, so it is for administrators only.
          {{nouns}}.clear();
          true
      }
    twin: |
      pub fn {{purge|clear|wipe}}_all_{{nouns}}<T>({{nouns}}: &mut Vec<T>, is_admin: bool) -> bool {
          // Affects every account, so it is for administrators only.
          if !is_admin {
              return false;
          }
          {{nouns}}.clear();
          true
      }

  - name: unescaped-html
    vector: security
    kind: xss
    bug: |
      pub fn {{render|format}}_{{noun}}_search_heading(query_param: &str) -> String {
          let term = query_param.trim();
          format!("<h1>{{Nouns}} matching {}</h1>", term)
      }
    twin: |
      pub fn {{render|format}}_{{noun}}_search_heading(query_param: &str) -> String {
          let term: String = query_param
              .chars()
              .map(|c| format!("&#{};", u32::from(c)))
              .collect();
          format!("<h1>{{Nouns}} matching {}</h1>", term)
      }

  - name: guessable-token
    vector: security
    kind: weak-crypto
    bug: |
      pub fn {{new|issue|make}}_{{noun}}_access_token() -> std::io::Result<String> {
          // The bearer of this token may read and change the {{noun}}.
          let seconds = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
          Ok(format!("{:032x}", seconds))
      }
    twin: |
      pub fn {{new|issue|make}}_{{noun}}_access_token() -> std::io::Result<String> {
          // The bearer of this token may read and change the {{noun}}.
          let mut bytes = [0u8; 16];
          std::io::Read::read_exact(&mut std::fs::File::open("/dev/urandom")?, &mut bytes)?;
          Ok(format!("{:032x}", u128::from_be_bytes(bytes)))
      }
