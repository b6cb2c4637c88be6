# brunt/rules/catalog.py explains the fields. `shared` only holds what several rules use.
shared:
  - &scripts [javascript, typescript, tsx]
  - &sql
    kind: sql-injection
    severity: high
    text: sql
    title: SQL query is built from a variable
    scenario: A value such as ' OR '1'='1 becomes part of the query, and reads or changes other rows.
    fix: Put a placeholder in the query and pass the value as a bound parameter.
  - &shell
    kind: command-injection
    severity: high
    text: command
    title: Shell command is built from a variable
    scenario: A value such as "x; rm -rf ~" makes the shell run a second command.
    fix: Run the program without a shell, and pass its arguments as a list.
  - &eval
    kind: code-injection
    severity: high
    text: variable
    sure_from: parameter
    title: A variable is run as code
    scenario: Whoever controls the string runs any code with this program's rights.
    fix: Parse the text as data, or look the action up in a fixed table.
  - &load
    kind: deserialization
    severity: high
    sure_from: request
    title: Data is loaded in a format that can run code
    scenario: Crafted input names objects that run the sender's code as they are loaded.
    fix: Use a format that holds only data, such as JSON, or the library's safe loader.
  - &tls
    kind: insecure-tls
    severity: high
    chosen_by: '(?i)verif|insecure|unsafe|cert|(no|skip|ignore|disable|check).?(ssl|tls)|trust|self.?signed|unauthori[sz]ed|strict|\bca\b'
    title: TLS certificate check is switched off
    scenario: Anyone on the network path can pose as the server, then read and change the traffic.
    fix: Keep the check on, and trust a private CA by naming its certificate.
  - &crypto {kind: weak-crypto, severity: medium}

rules:
  ruff:S608: {<<: *sql, text: variable, needs: '(?is)\b(select\s.{0,500}\bfrom|delete\s+from|(insert|replace)\s.{0,20}into|update\s.{0,200}\bset)\s'}
  ruff:S602: {<<: *shell, text: variable, needs: shell\s*=}
  ruff:S605: {<<: *shell, text: variable, needs: (system|popen\d?|output)\(}
  ruff:S102: {<<: *eval, sure_from: request, needs: \bexec\(}
  ruff:S307: {<<: *eval, needs: \beval\(}
  ruff:S301: {<<: *load, text: variable, needs: pickle|dill|shelve}
  ruff:S506:
    <<: *load
    text: variable
    sure_from: indirect
    sure_if: 'yaml\.C?Loader\b|UnsafeLoader|^[^,]*,?\s*\)$'  # any other loader may be a safe one
    needs: yaml\.load
  ruff:S323: {<<: *tls, needs: _unverified_context}
  ruff:S501: {<<: *tls, needs: verify\s*=}
  ruff:S304:
    <<: *crypto
    whole_module: true
    title: A broken cipher is used
    scenario: Known attacks on this cipher recover the plain text without the key.
    fix: Use AES-GCM or ChaCha20-Poly1305.
  ruff:S305:
    <<: *crypto
    whole_module: true
    title: A cipher runs in ECB mode
    scenario: Equal blocks encrypt alike, so the cipher text shows the patterns in the data.
    fix: Use an authenticated mode such as GCM.
  ruff:S505:
    <<: *crypto
    whole_module: true
    title: A generated key is too short
    scenario: The private key can be computed from the public one.
    fix: Use 2048 bits or more for RSA and DSA, and 224 or more for curves.
  ruff:S701:
    kind: xss
    whole_module: true
    severity: medium
    title: Jinja templates do not escape values
    scenario: In an HTML template, a value that holds <script> runs in the reader's browser.
    fix: Pass autoescape=select_autoescape().

  python:tls:
    <<: *tls
    needs: verify\s*=\s*False|CERT_NONE|ssl\s*=\s*False
    query: |
      ((call function: (_) @f arguments: (argument_list (keyword_argument) @match))
        (#match? @match "^(verify|verify_ssl)\\s*=\\s*False$")
        (#match? @f "(?i)(session|client|http)\\w*([(][)])?[.](get|post|put|patch|delete|head|request|send)$"))
      ((call function: (_) @f arguments: (argument_list (keyword_argument) @match))
        (#match? @match "^(verify_)?ssl\\s*=\\s*False$") (#match? @f "TCPConnector$"))
      ((keyword_argument) @match (#match? @match "^cert_reqs\\s*=\\s*.?(ssl[.])?CERT_NONE.?$"))
      ((assignment) @match
        (#match? @match "(?i)^[\\w.]*(session[.]verify\\s*=\\s*False|[.]verify_mode\\s*=\\s*(ssl[.])?CERT_NONE)$"))
  python:shell:
    <<: *shell
    needs: create_subprocess_shell
    query: |
      (call function: (_) @f arguments: (argument_list) @arguments
        (#match? @f "^(asyncio[.])?create_subprocess_shell$")) @match

  js:sql:
    <<: *sql
    languages: *scripts
    needs: (?i)select|insert|update|delete|where|table|order
    query: |
      ; A tagged template has no `arguments` node, and binds its values.
      (call_expression function: (_) @f arguments: (arguments) @arguments
        (#match? @f "(^|[.])(query|execute|exec|run|all|get|each|prepare|raw|unsafe|any|one|many|none|[$]?\\w+Raw(Unsafe)?)$")) @match
  js:shell:
    <<: *shell
    languages: *scripts
    needs: exec|spawn
    names: |
      (variable_declarator name: (_) @module value: (_) @_value
        (#match? @_value "^[(]?(await )?(require|import)[(].(node:)?(child_process|shelljs).[)]+$"))
      ([(import_clause (identifier) @module) (namespace_import (identifier) @module)]
        (#inside? @module "import_statement" "['\"](node:)?(child_process|shelljs)['\"]"))
      (import_specifier name: (_) @_name alias: (_) @function (#any-of? @_name "exec" "execSync")
        (#inside? @function "import_statement" "['\"](node:)?(child_process|shelljs)['\"]"))
      (pair_pattern key: (_) @_name value: (_) @function (#any-of? @_name "exec" "execSync")
        (#inside? @function "variable_declarator" "=\\s*[(]?(await )?(require|import)[(].(node:)?(child_process|shelljs).[)]+$"))
      (variable_declarator name: (_) @function value: (_) @_value (#not-match? @_value "execFile")
        (#match? @_value "promisify[(](.*[.])?_?exec\\w*[)]$|(child_?[pP]rocess(.[)])?|\\bcp)[.]exec(Sync)?$"))
      ; An exec that is not the one from child_process.
      (function_declaration name: (_) @own)
      (variable_declarator name: (_) @own (#eq? @own "exec"))
      (import_specifier name: (_) @own (#any-of? @own "exec" "execSync")
        (#not-inside? @own "import_statement" "['\"](node:)?(child_process|shelljs)['\"]"))
    query: |
      (call_expression function: (identifier) @f arguments: (arguments) @arguments
        (#declared? @f "function")) @match
      (call_expression function: (identifier) @f arguments: (arguments) @arguments
        (#any-of? @f "exec" "execSync") (#not-declared? @f "own")) @match
      (call_expression function: (member_expression object: (_) @object property: (_) @f)
        arguments: (arguments) @arguments (#any-of? @f "exec" "execSync")
        (#declared? @object "module")) @match
      (call_expression function: (member_expression object: (_) @object property: (_) @f)
        arguments: (arguments) @arguments (#any-of? @f "exec" "execSync")
        (#match? @object "^(child_process|childProcess|cp)$|^[(]?(await )?(require|import)[(].(node:)?(child_process|shelljs).[)]+$")) @match
      (call_expression function: (_) @f arguments: (arguments (object (pair) @option)) @arguments
        (#match? @f "(^|[.])(spawn|execFile)(Sync)?$") (#match? @option "^shell\\s*:\\s*true$")) @match
  js:shell-argument:
    <<: *shell
    languages: *scripts
    needs: spawn|execFile
    query: |
      (call_expression function: (_) @f arguments: (arguments (array . (_) @flag . (_) @text) @list)
        (#match? @f "(^|[.])(spawn|execFile)(Sync)?$") (#match? @flag "^.-l?c.$")
        (#beside? @list "^.(/usr)?(/bin/)?(ba|z|da)?sh.$")) @match
      (call_expression function: (_) @f arguments: (arguments (array) @text)
        (#match? @f "(^|[.])(spawn|execFile)(Sync)?$")
        (#beside? @text "(?s)^[{].*\\bshell\\s*:\\s*true\\b")) @match
  js:eval:
    <<: *eval
    languages: *scripts
    needs: eval|Function|runIn|Script
    query: |
      (call_expression function: (_) @f arguments: (arguments) @arguments
        (#match? @f "^((window|globalThis|global)[.])?eval$|^vm[.]runIn(New|This)?Context$")) @match
      ([(new_expression constructor: (_) @f arguments: (_) @arguments)
        (call_expression function: (_) @f arguments: (_) @arguments)] @match
        (#eq? @f "Function") (#set! last))
  js:deserialize:
    <<: *load
    languages: *scripts
    needs: node-serialize
    text: variable
    sure_from: indirect
    query: |
      (call_expression function: (_) @f arguments: (arguments) @arguments
        (#match? @f "(^|[.])unserialize$")) @match
  js:tls:
    <<: *tls
    languages: *scripts
    needs: rejectUnauthorized|strictSSL|NODE_TLS_REJECT
    query: |
      ([(pair) (assignment_expression)] @match
        (#match? @match "^[\\w.\\['\"]*((rejectUnauthorized|strictSSL)['\"\\]]*\\s*[:=]\\s*false|NODE_TLS_REJECT_UNAUTHORIZED['\"\\]]*\\s*[:=]\\s*['\"]?0['\"]?)$"))

  go:sql:
    <<: *sql
    languages: [go]
    needs: Query|Exec|Prepare|Raw|Select|Get
    query: |
      (call_expression function: (_) @f arguments: (argument_list . (_) @first) @arguments
        (#match? @f "[.](Query|QueryRow|Exec|Prepare|Raw|Queryx|QueryRowx|MustExec)$")
        (#not-match? @first "^(\\w*[cC]tx|.*Context[(][)]|context[.].*)$")) @match
      (call_expression function: (_) @f arguments: (argument_list . (_) @first . (_) @text)
        (#match? @f "[.]((Query|QueryRow|Exec|Prepare)(Context)?|Select|Get)$")
        (#match? @first "(?i)^(&.*|.*ctx|.*context.*)$")) @match
  go:shell:
    <<: *shell
    languages: [go]
    needs: Command
    query: |
      (call_expression function: (_) @f arguments: (argument_list (interpreted_string_literal) @shell . (_) @flag . (_) @text)
        (#match? @f "^exec[.]Command(Context)?$")
        (#match? @shell "^\"(/usr)?(/bin/)?((ba|z|da)?sh|cmd([.]exe)?|powershell|pwsh)\"$")
        (#match? @flag "^\"(-l?c|/[cC]|-Command)\"$")) @match
  go:tls:
    <<: *tls
    languages: [go]
    needs: InsecureSkipVerify
    query: |
      ([(keyed_element) (assignment_statement)] @match
        (#match? @match "^([\\w.()*]*[.])?InsecureSkipVerify\\s*[:=]\\s*true$")
        ; A callback can check the certificate instead.
        (#not-beside? @match "^Verify(PeerCertificate|Connection)"))

  rust:sql:
    <<: *sql
    languages: [rust]
    needs: query|execute|prepare
    query: |
      (call_expression function: (_) @f arguments: (arguments) @arguments
        (#match? @f "(^|[.]|::)(query(_as|_one|_opt|_row|_scalar)?|sql_query|(batch_)?execute(_batch)?|prepare)(::<.*>)?$")) @match
  rust:shell:
    <<: *shell
    languages: [rust]
    needs: Command::new
    query: |
      (call_expression function: (_) @f arguments: (arguments) @arguments
        (#match? @f "(?s)Command::new[(]\"(/usr)?(/bin/)?((ba|z|da)?sh|cmd)\"[)].*[.]arg[(]\"(-l?c|/[cC])\"[)]\\s*[.]arg$")) @match
      (call_expression function: (_) @f
        arguments: (arguments [
          (array_expression . (_) @flag . (_) @text)
          (reference_expression (array_expression . (_) @flag . (_) @text))
          (call_expression (field_expression (array_expression . (_) @flag . (_) @text)))])
        (#match? @f "(?s)Command::new[(]\"(/usr)?(/bin/)?((ba|z|da)?sh|cmd)\"[)].*[.]args$")
        (#match? @flag "^\"(-l?c|/[cC]|-Command)\"$")) @match
  rust:tls:
    <<: *tls
    languages: [rust]
    needs: danger_accept|SslVerifyMode
    query: |
      (call_expression function: (_) @f arguments: (arguments) @match (#eq? @match "(true)")
        (#match? @f "[.](tls_)?danger_accept_invalid_(certs|hostnames)$"))
      (call_expression function: (_) @f arguments: (arguments) @match
        (#match? @match "SslVerifyMode::NONE[)]$") (#match? @f "[.]set_verify$"))

  java:sql:
    <<: *sql
    languages: [java]
    needs: execute|prepare|[qQ]uery|update|addBatch
    query: |
      (method_invocation name: (_) @f arguments: (_) @arguments
        (#match? @f "^(execute(Query|Update)?|prepare(Statement|Call)|addBatch|create(Native|SQL)?Query|query(For\\w+)?|update)$")) @match
  java:shell:
    <<: *shell
    languages: [java]
    needs: exec|ProcessBuilder
    query: |
      (method_invocation object: (_) @object name: (_) @f arguments: (_) @arguments
        (#eq? @f "exec") (#match? @object "(?i)(runtime([(][)])?|^rt)$")) @match
      ([(object_creation_expression (argument_list (string_literal) @shell . (_) @flag . (_) @text))
        (method_invocation (argument_list (string_literal) @shell . (_) @flag . (_) @text))
        (array_creation_expression (array_initializer (string_literal) @shell . (_) @flag . (_) @text))] @match
        (#match? @shell "^\"(/usr)?(/bin/)?((ba|z|da)?sh|cmd([.]exe)?|powershell|pwsh)\"$")
        (#match? @flag "^\"(-l?c|/[cC]|-Command)\"$"))
  java:eval:
    <<: *eval
    languages: [java]
    needs: eval|parseExpression
    query: |
      (method_invocation object: (_) @object name: (_) @f arguments: (_) @arguments
        (#any-of? @f "eval" "parseExpression") (#match? @object "(?i)engine|spel")) @match
  java:deserialize:
    <<: *load
    languages: [java]
    text: variable
    needs: ObjectInputStream|XMLDecoder
    query: |
      ((object_creation_expression type: (_) @type arguments: (_) @arguments) @match
        (#match? @type "(^|[.])(ObjectInputStream|XMLDecoder)$")
        (#not-inside? @match "block" "setObjectInputFilter"))
      ; A subclass can limit the classes.
      (object_creation_expression (class_body)) @except
  java:tls:
    <<: *tls
    languages: [java]
    needs: checkServerTrusted|Hostname|HOSTNAME|Trust(All|Manager)
    query: |
      (method_declaration name: (_) @f body: (_) (#eq? @f "checkServerTrusted")) @match
      (method_declaration body: (block (statement))) @except
      (method_invocation name: (_) @f arguments: (_) @match (#match? @f "[hH]ostnameVerifier$")
        (#match? @match "^[(][(].*[)]\\s*->\\s*(true|[{]\\s*return true;\\s*[}])[)]$"))
      ([(field_access) (object_creation_expression)] @match
        (#match? @match "^(new )?(NoopHostnameVerifier|TrustAllStrategy|InsecureTrustManagerFactory)([.]INSTANCE|[(][)])$|[.]ALLOW_ALL_HOSTNAME_VERIFIER$"))
