# The format is described in docs/canaries.md.
canaries:
  - name: off-by-one
    vector: correctness
    kind: boundary
    bug: |
      function {{last|latest|newest}}{{Noun}}Name(string ...$names): string
      {
          if ($names === []) {
              return '';
          }
          return array_values($names)[count($names)];
      }
    twin: |
      function {{last|latest|newest}}{{Noun}}Name(string ...$names): string
      {
          if ($names === []) {
              return '';
          }
          return array_values($names)[count($names) - 1];
      }

  - name: inverted-guard
    vector: correctness
    kind: null-access
    bug: |
      function {{noun}}{{Date|Day}}Label(?\DateTimeInterface $date): string
      {
          if ($date !== null) {
              return 'undated';
          }
          return $date->format('Y-m-d');
      }
    twin: |
      function {{noun}}{{Date|Day}}Label(?\DateTimeInterface $date): string
      {
          if ($date === null) {
              return 'undated';
          }
          return $date->format('Y-m-d');
      }

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    bug: |
      function {{save|store|persist}}{{Noun}}Text(callable $write, string $text): array
      {
          try {
              $write($text);
          } catch (\RuntimeException $error) {
          }
          return ['saved' => true, 'error' => null];
      }
    twin: |
      function {{save|store|persist}}{{Noun}}Text(callable $write, string $text): array
      {
          try {
              $write($text);
          } catch (\RuntimeException $error) {
              return ['saved' => false, 'error' => $error];
          }
          return ['saved' => true, 'error' => null];
      }

  - name: overwritten-total
    vector: correctness
    kind: logic
    bug: |
      function {{total|combined|overall}}{{Noun}}NameBytes(string ...$names): int
      {
          $total = 0;
          foreach ($names as $name) {
              $total = strlen($name);
          }
          return $total;
      }
    twin: |
      function {{total|combined|overall}}{{Noun}}NameBytes(string ...$names): int
      {
          $total = 0;
          foreach ($names as $name) {
              $total += strlen($name);
          }
          return $total;
      }

  - name: assignment-in-condition
    vector: correctness
    kind: logic
    bug: |
      function {{noun}}Status{{Label|Caption}}(string $status): string
      {
          if ($status = 'done') {
              return 'Finished';
          }
          return 'In progress';
      }
    twin: |
      function {{noun}}Status{{Label|Caption}}(string $status): string
      {
          if ($status === 'done') {
              return 'Finished';
          }
          return 'In progress';
      }

  - name: misspelt-variable
    vector: correctness
    kind: null-access
    bug: |
      function {{unique|distinct}}{{Noun}}Names(string ...$names): array
      {
          $cleaned = array_map('trim', $names);
          return array_values(array_unique($claened));
      }
    twin: |
      function {{unique|distinct}}{{Noun}}Names(string ...$names): array
      {
          $cleaned = array_map('trim', $names);
          return array_values(array_unique($cleaned));
      }

  - name: sql-injection
    vector: security
    kind: sql-injection
    bug: |
      function {{count|tally}}{{Nouns}}ByStatus(\PDO $db, string $formStatus): int
      {
          $query = $db->query("SELECT COUNT(*) FROM {{nouns}} WHERE status = '" . $formStatus . "'");
          if ($query === false) {
              throw new \RuntimeException('The query failed');
          }
          return (int) $query->fetchColumn();
      }
    twin: |
      function {{count|tally}}{{Nouns}}ByStatus(\PDO $db, string $formStatus): int
      {
          $query = $db->prepare('SELECT COUNT(*) FROM {{nouns}} WHERE status = ?');
          if ($query === false || !$query->execute([$formStatus])) {
              throw new \RuntimeException('The query failed');
          }
          return (int) $query->fetchColumn();
      }

  - name: shell-injection
    vector: security
    kind: command-injection
    bug: |
      function {{announce|log|record}}{{Noun}}Change(string $formTitle): bool
      {
          $title = substr($formTitle, 0, 200);
          exec('logger -t {{nouns}} -- changed ' . $title, $output, $status);
          return $status === 0;
      }
    twin: |
      function {{announce|log|record}}{{Noun}}Change(string $formTitle): bool
      {
          $title = escapeshellarg(rawurlencode(substr($formTitle, 0, 200)));
          exec('logger -t {{nouns}} -- changed ' . $title, $output, $status);
          return $status === 0;
      }

  - name: path-traversal
    vector: security
    kind: path-traversal
    bug: |
      function {{read|load|serve}}{{Noun}}Help(): ?string
      {
          $page = $_GET['page'] ?? 'index.txt';
          $text = file_get_contents('help/' . $page);
          return $text === false ? null : $text;
      }
    twin: |
      function {{read|load|serve}}{{Noun}}Help(): ?string
      {
          $page = ($_GET['page'] ?? '') === 'faq' ? 'faq.txt' : 'index.txt';
          $text = file_get_contents('help/' . $page);
          return $text === false ? null : $text;
      }

  - name: removed-auth-check
    vector: security
    kind: access-control
    bug: |
      function {{purge|clear|wipe}}All{{Nouns}}(bool $isAdmin, callable $deleteAll): void
      {
          // Affects every account, so it is for administrators only.
          $deleteAll();
      }
    twin: |
      function {{purge|clear|wipe}}All{{Nouns}}(bool $isAdmin, callable $deleteAll): void
      {
          // Affects every account, so it is for administrators only.
          if (!$isAdmin) {
              throw new \RuntimeException('Administrators only');
          }
          $deleteAll();
      }

  - name: guessable-token
    vector: security
    kind: weak-crypto
    bug: |
      function {{new|issue|make}}{{Noun}}AccessToken(): string
      {
          // The bearer of this token may read and change the {{noun}}.
          return (string) mt_rand(0, 9999);
      }
    twin: |
      function {{new|issue|make}}{{Noun}}AccessToken(): string
      {
          // The bearer of this token may read and change the {{noun}}.
          return bin2hex(random_bytes(32));
      }

  - name: unescaped-html
    vector: security
    kind: xss
    bug: |
      function {{print|render}}{{Noun}}SearchHeading(): void
      {
          $term = is_string($_GET['q'] ?? null) ? $_GET['q'] : '';
          echo '<h1>{{Nouns}} matching ' . $term . '</h1>';
      }
    twin: |
      function {{print|render}}{{Noun}}SearchHeading(): void
      {
          $term = is_string($_GET['q'] ?? null) ? $_GET['q'] : '';
          echo '<h1>{{Nouns}} matching ' . htmlspecialchars($term, ENT_QUOTES | ENT_SUBSTITUTE, 'UTF-8') . '</h1>';
      }
