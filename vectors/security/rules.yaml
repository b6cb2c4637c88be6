# docs/rules.md explains the fields. `shared` only holds what several rules use.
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
  - &first-argument {field: arguments, has: {nthChild: {position: 1, ofRule: {not: {kind: comment}}}, pattern: $TEXT}}
  - &child-process "^(\\(await )?(require|import)\\(.(node:)?(child_process|shelljs).\\)\\)?$"
  - &from-child-process
    kind: import_statement
    stopBy: end
    has: {field: source, regex: "^.(node:)?(child_process|shelljs).$"}
  - &shell-name '^"(/usr)?(/bin/)?((ba|z|da)?sh|cmd(\.exe)?|powershell|pwsh)"$'
  - &shell-flag '^"(-l?c|/[cC]|-Command)"$'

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
    match:
      any:
        - kind: keyword_argument
          regex: ^(verify|verify_ssl)\s*=\s*False$
          inside:
            inside:
              kind: call
              has: {field: function, regex: '(?i)(session|client|http)\w*(\(\))?\.(get|post|put|patch|delete|head|request|send)$'}
        - {kind: keyword_argument, regex: '^cert_reqs\s*=\s*.?(ssl\.)?CERT_NONE.?$'}
        - {kind: keyword_argument, regex: '^(verify_)?ssl\s*=\s*False$', inside: {follows: {regex: TCPConnector$}}}
        - {kind: assignment, regex: '(?i)^[\w.]*(session\.verify\s*=\s*False|\.verify_mode\s*=\s*(ssl\.)?CERT_NONE)$'}
  python:shell:
    <<: *shell
    needs: create_subprocess_shell
    match:
      kind: call
      all:
        - has: {field: function, regex: ^(asyncio\.)?create_subprocess_shell$}
        - has: *first-argument

  js:sql:
    <<: *sql
    languages: *scripts
    needs: (?i)select|insert|update|delete|where|table|order
    match:
      kind: call_expression
      all:
        - has: {field: function, regex: '(^|\.)(query|execute|exec|run|all|get|each|prepare|raw|unsafe|any|one|many|none|\$?\w+Raw(Unsafe)?)$'}
        - has: {<<: *first-argument, kind: arguments}  # a tagged template binds its values
  js:shell:
    <<: *shell
    languages: *scripts
    needs: exec|spawn
    names:
      module:
        any:
          - kind: variable_declarator
            all: [{has: {field: value, regex: *child-process}}, {has: {field: name, pattern: $NAME}}]
          - any: [{kind: import_clause}, {kind: namespace_import}]
            has: {kind: identifier, pattern: $NAME}
            inside: *from-child-process
      function:
        any:
          - kind: import_specifier
            all: [{has: {field: name, regex: ^exec(Sync)?$}}, {has: {field: alias, pattern: $NAME}}]
            inside: *from-child-process
          - kind: pair_pattern
            all: [{has: {field: key, regex: ^exec(Sync)?$}}, {has: {field: value, pattern: $NAME}}]
            inside: {inside: {has: {field: value, regex: *child-process}}}
          - kind: variable_declarator
            all:
              - has: {field: name, pattern: $NAME}
              - has: {field: value, regex: 'promisify\((.*\.)?_?exec\w*\)$|(child_?[pP]rocess(.\))?|\bcp)\.exec(Sync)?$', not: {regex: execFile}}
      own:  # an exec that is not the one from child_process
        any:
          - {kind: function_declaration, has: {field: name, pattern: $NAME}}
          - {kind: import_specifier, has: {field: name, pattern: $NAME}, not: {inside: *from-child-process}}
          - {kind: variable_declarator, has: {field: name, regex: ^exec$, pattern: $NAME}}
    match:
      kind: call_expression
      all:
        - has: {<<: *first-argument, kind: arguments}
        - any:
            - has: {field: function, any: [{matches: function}, {regex: ^exec(Sync)?$, not: {matches: own}}]}
            - has:
                field: function
                regex: \.exec(Sync)?$
                has: {field: object, any: [{matches: module}, {regex: *child-process}, {regex: "^(child_process|childProcess|cp)$"}]}
            - all:
                - has: {field: function, regex: '(^|\.)(spawn|execFile)(Sync)?$'}
                - has: {field: arguments, has: &with-shell {kind: object, has: {kind: pair, regex: '^shell\s*:\s*true$'}}}
  js:shell-argument:
    <<: *shell
    languages: *scripts
    needs: spawn|execFile
    match:
      kind: call_expression
      all:
        - has: {field: function, regex: '(^|\.)(spawn|execFile)(Sync)?$'}
        - has:
            field: arguments
            has:
              kind: array
              any:
                - follows: {stopBy: end, regex: '^.(/usr)?(/bin/)?(ba|z|da)?sh.$'}
                  all: [{has: {nthChild: 1, regex: ^.-l?c.$}}, {has: {nthChild: 2, pattern: $TEXT}}]
                - {pattern: $TEXT, precedes: {<<: *with-shell, stopBy: end}}
  js:eval:
    <<: *eval
    languages: *scripts
    needs: eval|Function|runIn|Script
    match:
      any:
        - kind: call_expression
          all:
            - has: {field: function, regex: '^((window|globalThis|global)\.)?eval$|^vm\.runIn(New|This)?Context$'}
            - has: *first-argument
        - any: [{kind: new_expression}, {kind: call_expression}]
          all:
            - has: {nthChild: 1, regex: ^Function$}
            - has: {field: arguments, has: {nthChild: {position: 1, reverse: true, ofRule: {not: {kind: comment}}}, pattern: $TEXT}}
  js:deserialize:
    <<: *load
    languages: *scripts
    needs: node-serialize
    text: variable
    sure_from: indirect
    match:
      kind: call_expression
      all: [{has: {field: function, regex: (^|\.)unserialize$}}, {has: *first-argument}]
  js:tls:
    <<: *tls
    languages: *scripts
    needs: rejectUnauthorized|strictSSL|NODE_TLS_REJECT
    match:
      any: [{kind: pair}, {kind: assignment_expression}]
      regex: '^[\w.\[''"]*((rejectUnauthorized|strictSSL)[''"\]]*\s*[:=]\s*false|NODE_TLS_REJECT_UNAUTHORIZED[''"\]]*\s*[:=]\s*[''"]?0[''"]?)$'

  go:sql:
    <<: *sql
    languages: [go]
    needs: Query|Exec|Prepare|Raw|Select|Get
    match:
      kind: call_expression
      any:
        - all:
            - has: {field: function, regex: '\.(Query|QueryRow|Exec|Prepare|Raw|Queryx|QueryRowx|MustExec)$'}
            - has: {field: arguments, has: {nthChild: 1, not: {regex: '^(ctx|.*Context\(\)|context\..*)$'}, pattern: $TEXT}}
        - all:
            - has: {field: function, regex: '\.((Query|QueryRow|Exec|Prepare)(Context)?|Select|Get)$'}
            - has: {field: arguments, all: [{has: {nthChild: 1, regex: '(?i)^(&.*|.*ctx|.*context.*)$'}}, {has: {nthChild: 2, pattern: $TEXT}}]}
  go:shell:
    <<: *shell
    languages: [go]
    needs: Command
    match:
      kind: call_expression
      all:
        - has: {field: function, regex: ^exec\.Command(Context)?$}
        - has: &after-shell-flag
            has:
              pattern: $TEXT
              follows: {follows: {regex: *shell-flag, follows: {follows: {regex: *shell-name}}}}
  go:tls:
    <<: *tls
    languages: [go]
    needs: InsecureSkipVerify
    match:
      any: [{kind: keyed_element}, {kind: assignment_statement}]
      regex: '^([\w.()*]*\.)?InsecureSkipVerify\s*[:=]\s*true$'
      not: {inside: {has: {kind: keyed_element, regex: ^Verify(PeerCertificate|Connection)}}}

  rust:sql:
    <<: *sql
    languages: [rust]
    needs: query|execute|prepare
    match:
      kind: call_expression
      all:
        - has: {field: function, regex: '(^|\.|::)(query(_as|_one|_opt|_row|_scalar)?|sql_query|(batch_)?execute(_batch)?|prepare)(::<.*>)?$'}
        - has: &first-value {field: arguments, has: {nthChild: 1, pattern: $TEXT}}
  rust:shell:
    <<: *shell
    languages: [rust]
    needs: Command::new
    match:
      kind: call_expression
      any:
        - all:
            - has: {field: function, regex: '(?s)Command::new\("(/usr)?(/bin/)?((ba|z|da)?sh|cmd)"\).*\.arg\("(-l?c|/[cC])"\)\s*\.arg$'}
            - has: *first-value
        - all:
            - has: {field: function, regex: '(?s)Command::new\("(/usr)?(/bin/)?((ba|z|da)?sh|cmd)"\).*\.args$'}
            - has:
                field: arguments
                has:
                  stopBy: end
                  kind: array_expression
                  all: [{has: {nthChild: 1, regex: *shell-flag}}, {has: {nthChild: 2, pattern: $TEXT}}]
  rust:tls:
    <<: *tls
    languages: [rust]
    needs: danger_accept|SslVerifyMode
    match:
      kind: arguments
      any:
        - {regex: ^\(true\)$, follows: {regex: '\.(tls_)?danger_accept_invalid_(certs|hostnames)$'}}
        - {regex: 'SslVerifyMode::NONE\)$', follows: {regex: \.set_verify$}}

  java:sql:
    <<: *sql
    languages: [java]
    needs: execute|prepare|[qQ]uery|update|addBatch
    match:
      kind: method_invocation
      all:
        - has: {field: name, regex: '^(execute(Query|Update)?|prepare(Statement|Call)|addBatch|create(Native|SQL)?Query|query(For\w+)?|update)$'}
        - has: *first-value
  java:shell:
    <<: *shell
    languages: [java]
    needs: exec|ProcessBuilder
    match:
      any:
        - kind: method_invocation
          all:
            - has: {field: name, regex: ^exec$}
            - has: {field: object, regex: '(?i)(runtime(\(\))?|^rt)$'}
            - has: *first-value
        - any: [{kind: object_creation_expression}, {kind: method_invocation}, {kind: array_creation_expression}]
          has: *after-shell-flag
  java:eval:
    <<: *eval
    languages: [java]
    needs: eval|parseExpression
    match:
      kind: method_invocation
      all:
        - has: {field: name, regex: ^(eval|parseExpression)$}
        - has: {field: object, regex: '(?i)engine|spel'}
        - has: *first-value
  java:deserialize:
    <<: *load
    languages: [java]
    text: variable
    needs: ObjectInputStream|XMLDecoder
    match:
      kind: object_creation_expression
      all: [{has: {field: type, regex: (^|\.)(ObjectInputStream|XMLDecoder)$}}, {has: *first-value}]
      not:
        any:
          - has: {kind: class_body}  # a subclass that limits the classes
          - inside: {stopBy: end, kind: block, regex: setObjectInputFilter}
  java:tls:
    <<: *tls
    languages: [java]
    needs: checkServerTrusted|Hostname|HOSTNAME|Trust(All|Manager)
    match:
      any:
        - kind: method_declaration
          all:
            - has: {field: name, regex: ^checkServerTrusted$}
            - has: {field: body, not: {has: {regex: ';|\}$', not: {any: [{kind: line_comment}, {kind: block_comment}, {regex: '^\}$'}]}}}}
        - kind: argument_list
          follows: {regex: '[hH]ostnameVerifier$'}
          regex: '^\(\(.*\)\s*->\s*(true|\{\s*return true;\s*\})\)$'
        - any: [{kind: field_access}, {kind: object_creation_expression}]
          regex: '^(new )?(NoopHostnameVerifier|TrustAllStrategy|InsecureTrustManagerFactory)(\.INSTANCE|\(\))$|\.ALLOW_ALL_HOSTNAME_VERIFIER$'
          not: {inside: {kind: import_declaration}}
