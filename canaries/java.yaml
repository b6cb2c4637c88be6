# The format is described in docs/canaries.md.
canaries:
  - name: off-by-one
    vector: correctness
    kind: boundary
    bug: |
      public long {{total|combined|overall}}{{Noun}}Size(int[] sizes) {
          long total = 0;
          for (int i = 0; i <= sizes.length; i++) {
              total += sizes[i];
          }
          return total;
      }
    twin: |
      public long {{total|combined|overall}}{{Noun}}Size(int[] sizes) {
          long total = 0;
          for (int i = 0; i < sizes.length; i++) {
              total += sizes[i];
          }
          return total;
      }

  - name: inverted-guard
    vector: correctness
    kind: null-access
    bug: |
      public String {{noun}}{{Title|Label|Caption}}(String name) {
          if (name != null) {
              return "untitled";
          }
          return name.trim();
      }
    twin: |
      public String {{noun}}{{Title|Label|Caption}}(String name) {
          if (name == null) {
              return "untitled";
          }
          return name.trim();
      }

  - name: dropped-wait
    vector: correctness
    kind: concurrency
    imports: [java.util.concurrent.CompletableFuture, java.util.function.IntSupplier]
    bug: |
      public long {{count|tally}}{{Nouns}}InBoth(IntSupplier left, IntSupplier right) {
          long[] first = new long[1];
          CompletableFuture.runAsync(() -> first[0] = left.getAsInt());
          long second = right.getAsInt();
          return first[0] + second;
      }
    twin: |
      public long {{count|tally}}{{Nouns}}InBoth(IntSupplier left, IntSupplier right) {
          CompletableFuture<Integer> first = CompletableFuture.supplyAsync(left::getAsInt);
          long second = right.getAsInt();
          return first.join() + second;
      }

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    rules: true
    imports: [java.io.IOException, java.io.UncheckedIOException, java.io.Writer]
    bug: |
      public String {{save|store|persist}}{{Noun}}Text(Writer out, String text) {
          try {
              out.write(text);
              out.flush();
          } catch (IOException e) {
          }
          return "saved";
      }
    twin: |
      public String {{save|store|persist}}{{Noun}}Text(Writer out, String text) {
          try {
              out.write(text);
              out.flush();
          } catch (IOException e) {
              throw new UncheckedIOException(e);
          }
          return "saved";
      }

  - name: string-identity
    vector: correctness
    kind: logic
    bug: |
      public boolean is{{Noun}}{{Finished|Complete|Done}}(String statusLine) {
          String status = statusLine == null ? "" : statusLine.trim();
          return status == "done";
      }
    twin: |
      public boolean is{{Noun}}{{Finished|Complete|Done}}(String statusLine) {
          String status = statusLine == null ? "" : statusLine.trim();
          return status.equals("done");
      }

  - name: unreleased-lock
    vector: correctness
    kind: resource-leak
    imports: [java.util.Queue, java.util.concurrent.locks.Lock]
    bug: |
      public String {{take|claim}}Next{{Noun}}(Lock lock, Queue<String> pending) {
          lock.lock();
          if (pending.isEmpty()) {
              return null;
          }
          String next = pending.poll();
          lock.unlock();
          return next;
      }
    twin: |
      public String {{take|claim}}Next{{Noun}}(Lock lock, Queue<String> pending) {
          lock.lock();
          try {
              return pending.poll();
          } finally {
              lock.unlock();
          }
      }

  - name: self-comparison
    vector: correctness
    kind: logic
    bug: |
      public boolean {{isSame|matches}}{{Noun}}Version(long oldId, long newId, int oldVersion, int newVersion) {
          boolean sameId = oldId == newId;
          return sameId && oldVersion == oldVersion;
      }
    twin: |
      public boolean {{isSame|matches}}{{Noun}}Version(long oldId, long newId, int oldVersion, int newVersion) {
          boolean sameId = oldId == newId;
          return sameId && oldVersion == newVersion;
      }

  - name: sql-injection
    vector: security
    kind: sql-injection
    rules: true
    imports:
      - java.sql.Connection
      - java.sql.PreparedStatement
      - java.sql.SQLException
      - java.sql.Statement
    bug: |
      public boolean {{has|any}}{{Nouns}}WithStatus(Connection db, String formStatus) throws SQLException {
          try (Statement query = db.createStatement()) {
              return query.executeQuery("SELECT 1 FROM {{nouns}} WHERE status = '" + formStatus + "'").next();
          }
      }
    twin: |
      public boolean {{has|any}}{{Nouns}}WithStatus(Connection db, String formStatus) throws SQLException {
          try (PreparedStatement query = db.prepareStatement("SELECT 1 FROM {{nouns}} WHERE status = ?")) {
              query.setString(1, formStatus);
              return query.executeQuery().next();
          }
      }

  - name: shell-injection
    vector: security
    kind: command-injection
    rules: true
    imports: [java.io.IOException]
    bug: |
      public Process {{announce|log|record}}{{Noun}}Change(String formTitle) throws IOException {
          String title = formTitle.trim();
          return new ProcessBuilder("sh", "-c", "logger -t {{nouns}} -- changed " + title).start();
      }
    twin: |
      public Process {{announce|log|record}}{{Noun}}Change(String formTitle) throws IOException {
          String title = formTitle.replaceAll("[^A-Za-z0-9 ]", "");
          return new ProcessBuilder("logger", "-t", "{{nouns}}", "--", "changed", title).start();
      }

  - name: path-traversal
    vector: security
    kind: path-traversal
    imports: [java.io.IOException, java.nio.file.Files, java.nio.file.Path]
    bug: |
      public byte[] {{read|load|serve}}{{Noun}}Help(Path helpDir, String queryParam) throws IOException {
          Path page = helpDir.resolve(queryParam);
          return Files.readAllBytes(page);
      }
    twin: |
      public byte[] {{read|load|serve}}{{Noun}}Help(Path helpDir, String queryParam) throws IOException {
          Path page = helpDir.resolve("faq".equals(queryParam) ? "faq.txt" : "index.txt");
          return Files.readAllBytes(page);
      }

  - name: removed-auth-check
    vector: security
    kind: access-control
    bug: |
      public void {{purge|clear|wipe}}All{{Nouns}}(boolean isAdmin, Runnable deleteAll) {
          // Affects every account, so it is for administrators only.
          deleteAll.run();
      }
    twin: |
      public void {{purge|clear|wipe}}All{{Nouns}}(boolean isAdmin, Runnable deleteAll) {
          // Affects every account, so it is for administrators only.
          if (!isAdmin) {
              throw new SecurityException("Administrators only");
          }
          deleteAll.run();
      }

  - name: unchecked-certificate
    vector: security
    kind: insecure-tls
    rules: true
    imports: [javax.net.ssl.HttpsURLConnection]
    bug: |
      public void {{configure|prepare}}{{Noun}}ApiCall(HttpsURLConnection call) {
          call.setConnectTimeout(5000);
          call.setHostnameVerifier((host, session) -> true);
      }
    twin: |
      public void {{configure|prepare}}{{Noun}}ApiCall(HttpsURLConnection call) {
          call.setConnectTimeout(5000);
          call.setReadTimeout(5000);
      }

  - name: guessable-token
    vector: security
    kind: weak-crypto
    imports: [java.util.Random, java.util.UUID]
    bug: |
      public String {{new|issue|make}}{{Noun}}AccessToken() {
          // The bearer of this token may read and change the {{noun}}.
          return Integer.toString(new Random().nextInt(10000));
      }
    twin: |
      public String {{new|issue|make}}{{Noun}}AccessToken() {
          // The bearer of this token may read and change the {{noun}}.
          return UUID.randomUUID().toString();
      }
