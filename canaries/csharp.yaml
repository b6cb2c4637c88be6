# The format is described in docs/canaries.md.
canaries:
  - name: off-by-one
    vector: correctness
    kind: boundary
    bug: |
      public static long {{Total|Combined|Overall}}{{Noun}}Size(int[] sizes)
      {
          long total = 0;
          for (int i = 0; i <= sizes.Length; i++)
          {
              total += sizes[i];
          }
          return total;
      }
    twin: |
      public static long {{Total|Combined|Overall}}{{Noun}}Size(int[] sizes)
      {
          long total = 0;
          for (int i = 0; i < sizes.Length; i++)
          {
              total += sizes[i];
          }
          return total;
      }

  - name: inverted-guard
    vector: correctness
    kind: null-access
    bug: |
      public static string {{Noun}}{{Title|Label|Caption}}(string name)
      {
          if (name != null)
          {
              return "untitled";
          }
          return name.Trim();
      }
    twin: |
      public static string {{Noun}}{{Title|Label|Caption}}(string name)
      {
          if (name == null)
          {
              return "untitled";
          }
          return name.Trim();
      }

  - name: dropped-await
    vector: correctness
    kind: concurrency
    imports: [System.Func, System.Threading.Tasks.Task]
    bug: |
      public static async Task {{Replace|Refresh}}{{Nouns}}Async(Func<Task> writeNew, Func<Task> removeOld)
      {
          // The old copy may go only once the new one is written.
          writeNew();
          await removeOld().ConfigureAwait(false);
      }
    twin: |
      public static async Task {{Replace|Refresh}}{{Nouns}}Async(Func<Task> writeNew, Func<Task> removeOld)
      {
          // The old copy may go only once the new one is written.
          await writeNew().ConfigureAwait(false);
          await removeOld().ConfigureAwait(false);
      }

  - name: swallowed-error
    vector: correctness
    kind: error-handling
    imports: [System.IO.TextWriter]
    bug: |
      public static bool Try{{Save|Store|Persist}}{{Noun}}Text(TextWriter output, string text)
      {
          try
          {
              output.Write(text);
              output.Flush();
          }
          catch (IOException)
          {
          }
          return true;
      }
    twin: |
      public static bool Try{{Save|Store|Persist}}{{Noun}}Text(TextWriter output, string text)
      {
          try
          {
              output.Write(text);
              output.Flush();
          }
          catch (IOException)
          {
              return false;
          }
          return true;
      }

  - name: discarded-result
    vector: correctness
    kind: logic
    bug: |
      public static string {{Normalize|Clean}}{{Noun}}Code(string code)
      {
          string cleaned = (code ?? "").Trim();
          cleaned.ToUpperInvariant();
          return cleaned;
      }
    twin: |
      public static string {{Normalize|Clean}}{{Noun}}Code(string code)
      {
          string cleaned = (code ?? "").Trim();
          cleaned = cleaned.ToUpperInvariant();
          return cleaned;
      }

  - name: self-comparison
    vector: correctness
    kind: logic
    bug: |
      public static bool {{IsSame|Matches}}{{Noun}}Version(long oldId, long newId, int oldVersion, int newVersion)
      {
          return oldId == newId && oldVersion == oldVersion;
      }
    twin: |
      public static bool {{IsSame|Matches}}{{Noun}}Version(long oldId, long newId, int oldVersion, int newVersion)
      {
          return oldId == newId && oldVersion == newVersion;
      }

  - name: sql-injection
    vector: security
    kind: sql-injection
    imports: [System.Convert, System.Data.IDbConnection]
    bug: |
      public static long {{Count|Tally}}{{Nouns}}ByStatus(IDbConnection db, string formStatus)
      {
          using (var query = db.CreateCommand())
          {
              query.CommandText = "SELECT COUNT(*) FROM {{nouns}} WHERE status = '" + formStatus + "'";
              return Convert.ToInt64(query.ExecuteScalar());
          }
      }
    twin: |
      public static long {{Count|Tally}}{{Nouns}}ByStatus(IDbConnection db, string formStatus)
      {
          using (var query = db.CreateCommand())
          {
              query.CommandText = "SELECT COUNT(*) FROM {{nouns}} WHERE status = @status";
              var status = query.CreateParameter();
              status.ParameterName = "@status";
              status.Value = formStatus ?? "";
              query.Parameters.Add(status);
              return Convert.ToInt64(query.ExecuteScalar());
          }
      }

  - name: shell-injection
    vector: security
    kind: command-injection
    imports: [System.Diagnostics.Process]
    bug: |
      public static Process {{Announce|Log|Record}}{{Noun}}Change(string formTitle)
      {
          string command = "logger -t {{nouns}} -- changed " + formTitle;
          return Process.Start("/bin/sh", "-c \"" + command + "\"");
      }
    twin: |
      public static Process {{Announce|Log|Record}}{{Noun}}Change(uint id)
      {
          string arguments = "-t {{nouns}} -- changed " + id;
          return Process.Start("/usr/bin/logger", arguments);
      }

  - name: path-traversal
    vector: security
    kind: path-traversal
    imports: [System.IO.File]
    bug: |
      public static string {{Read|Load|Serve}}{{Noun}}Help(string queryParam)
      {
          string page = Path.Combine("help", queryParam);
          return File.ReadAllText(page);
      }
    twin: |
      public static string {{Read|Load|Serve}}{{Noun}}Help(string queryParam)
      {
          string page = Path.Combine("help", queryParam == "faq" ? "faq.txt" : "index.txt");
          return File.ReadAllText(page);
      }

  - name: removed-auth-check
    vector: security
    kind: access-control
    imports: [System.Action]
    bug: |
      public static void {{Purge|Clear|Wipe}}All{{Nouns}}(bool isAdmin, Action deleteAll)
      {
          // Affects every account, so it is for administrators only.
          deleteAll.Invoke();
      }
    twin: |
      public static void {{Purge|Clear|Wipe}}All{{Nouns}}(bool isAdmin, Action deleteAll)
      {
          // Affects every account, so it is for administrators only.
          if (!isAdmin)
          {
              throw new UnauthorizedAccessException("Administrators only");
          }
          deleteAll.Invoke();
      }

  - name: unchecked-certificate
    vector: security
    kind: insecure-tls
    imports: [System.Net.Http.HttpClientHandler]
    bug: |
      public static HttpClientHandler {{Create|Build}}{{Noun}}ApiHandler()
      {
          var handler = new HttpClientHandler();
          handler.ServerCertificateCustomValidationCallback = (request, certificate, chain, errors) => true;
          return handler;
      }
    twin: |
      public static HttpClientHandler {{Create|Build}}{{Noun}}ApiHandler()
      {
          var handler = new HttpClientHandler();
          handler.CheckCertificateRevocationList = true;
          return handler;
      }

  - name: guessable-token
    vector: security
    kind: weak-crypto
    imports: [System.Random, System.BitConverter, System.Security.Cryptography.RandomNumberGenerator]
    bug: |
      public static string {{New|Issue|Make}}{{Noun}}AccessToken()
      {
          // The bearer of this token may read and change the {{noun}}.
          return new Random().Next(10000).ToString();
      }
    twin: |
      public static string {{New|Issue|Make}}{{Noun}}AccessToken()
      {
          // The bearer of this token may read and change the {{noun}}.
          var bytes = new byte[32];
          using (var generator = RandomNumberGenerator.Create())
          {
              generator.GetBytes(bytes);
          }
          return BitConverter.ToString(bytes).Replace("-", "");
      }

  - name: unescaped-html
    vector: security
    kind: xss
    imports: [System.Net.WebUtility]
    bug: |
      public static string {{Build|Render}}{{Noun}}SearchHeading(string queryParam)
      {
          string heading = "<h1>{{Nouns}} matching " + queryParam + "</h1>";
          return "<header>" + heading + "</header>";
      }
    twin: |
      public static string {{Build|Render}}{{Noun}}SearchHeading(string queryParam)
      {
          string heading = "<h1>{{Nouns}} matching " + WebUtility.HtmlEncode(queryParam) + "</h1>";
          return "<header>" + heading + "</header>";
      }
